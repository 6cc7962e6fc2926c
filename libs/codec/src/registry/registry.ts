import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type {
  SchemaRegistryAPIClient,
  SchemaRegistryAPIClientArgs,
} from '@kafkajs/confluent-schema-registry/dist/api';
import { SieveError } from '@ticksieve/engine';
import { registryApi } from '../libraries';
import { isGuid, type SchemaId } from './schema-id';
import { SchemaWaits } from './schema-waits';

export interface RegistrySettings {
  readonly url: string;
  readonly username?: string;
  readonly password?: string;
  /** For bearer authentication. */
  readonly token?: string;
  readonly timeoutMs?: number;
  /** How long to wait for a schema that the registry says it does not have. */
  readonly schemaWaitMs?: number;
}

export interface SchemaReference {
  readonly name: string;
  readonly subject: string;
  readonly version: number;
}

export interface StoredSchema {
  readonly schema: string;
  readonly id?: number;
  /** A subject that has it, or just that subject's context. Absent, it means the default context. */
  readonly subject?: string;
  /** Absent for Avro. */
  readonly schemaType?: string;
  readonly references?: readonly SchemaReference[];
}

/** A schema that another refers to, with the name that the other uses for it. */
export interface ReferencedSchema {
  readonly name: string;
  readonly schema: string;
}

const DEFAULT_TIMEOUT_MS = 10_000;
const DEFAULT_SCHEMA_WAIT_MS = 60_000;
const MAX_REFERENCES = 100;
const MAX_VERSIONS = 100;
/** As in `:.staging:trades-value`. Each context has its own ids and subjects. */
const CONTEXT = /^:\.[^:]*:/;
const RACE_TRIES = 5;
const RACE_PAUSE_MS = 100;
/** A conflict with another registration, where other conflicts are about the schema. */
const LOST_RACE = /already exists/i;
/**
 * The client drops the registry's error code, so the registry's 404 is told from a proxy's by whether it names what is
 * missing. The client's message starts with "Error, status" where the body has no message at all.
 */
const NOT_IN_REGISTRY = /^(?!Error, status).*\b(schema|subject|version|artifact|content)\b/is;

/**
 * A Confluent-compatible schema registry. It never changes a subject's compatibility. Whatever is not
 * plainly the registry's own answer is an outage, and rejects with `retry`.
 */
export class Registry {
  /** Without credentials, so that it can be logged. */
  readonly url: string;
  /** The registry's decoders share these waits, so that a new decoder does not begin a wait again. */
  readonly waits: SchemaWaits;
  readonly #options: SchemaRegistryAPIClientArgs;
  readonly #timeoutMs: number;
  #client: SchemaRegistryAPIClient | undefined;

  constructor(settings: RegistrySettings) {
    const { url, username, password, token, timeoutMs = DEFAULT_TIMEOUT_MS } = settings;
    const address = URL.canParse(url) ? new URL(url) : undefined;
    if (address === undefined || !/^https?:$/.test(address.protocol)) {
      throw new SieveError(
        'usage',
        'registry_url',
        'registry.url must be an address like http://localhost:8081.',
      );
    }
    this.url = address.origin + address.pathname.replace(/\/$/, '');
    const user = username ?? decodeURIComponent(address.username);
    const basic = Buffer.from(`${user}:${password ?? decodeURIComponent(address.password)}`).toString(
      'base64',
    );
    const authorization = token === undefined ? user && `Basic ${basic}` : `Bearer ${token}`;
    const extras = { timeout: timeoutMs, headers: authorization === '' ? undefined : { authorization } };
    this.#timeoutMs = timeoutMs;
    this.waits = new SchemaWaits(settings.schemaWaitMs ?? DEFAULT_SCHEMA_WAIT_MS);
    this.#options = {
      host: this.url,
      clientId: 'ticksieve',
      middlewares: [() => ({ request: (request) => request.enhance(extras) })],
    };
  }

  /** Undefined where the registry does not know the id. The subject tells it which context the id is of. */
  async schema(id: SchemaId, subject?: string): Promise<StoredSchema | undefined> {
    if (isGuid(id)) return this.#schemaByGuid(id);
    const what = `schema ${id}`;
    const path = `/schemas/ids/${id}`;
    if (subject === undefined) return this.#schemaFrom(what, get(path));
    const ofSubject = (): Promise<StoredSchema | undefined> =>
      unlessDenied(this.#schemaFrom(what, get(path, { subject })));
    let found = await ofSubject();
    if (found?.subject !== undefined) return found;
    // Some registries find an id only under a subject that has it. The same id may also be another schema in
    // the default context, so one miss under the subject is not believed.
    const inDefault = await this.#schemaFrom(what, get(path));
    found ??= inDefault && ((await ofSubject()) ?? inDefault);
    if (found === undefined || isDeepStrictEqual(found, inDefault)) return found;
    const uses = await this.#ask<{ subject: string }[]>(
      what,
      get(`${path}/versions`, { subject, deleted: true }),
    );
    return { ...found, subject: uses?.[0]?.subject };
  }

  /** Returns the subject's newest versions, oldest first, or none where this user may not read the subject. */
  async versions(subject: string): Promise<StoredSchema[]> {
    const path = `/subjects/${encodeURIComponent(subject)}/versions`;
    const numbers = await unlessDenied(
      this.#ask<number[]>(`subject ${subject}`, get(path, { deleted: true })),
    );
    const versions: StoredSchema[] = [];
    for (const version of Array.isArray(numbers) ? numbers.slice(-MAX_VERSIONS) : []) {
      const stored = await this.#version(subject, version);
      if (stored !== undefined) versions.push(stored);
    }
    return versions;
  }

  latest(subject: string): Promise<StoredSchema | undefined> {
    return this.#schemaFrom(`subject ${subject}`, (api) => api.Subject.latestVersion({ subject }));
  }

  /** The schemas that this one refers to, each after those that it needs. Undefined where one is missing. */
  async referencesOf(
    stored: StoredSchema,
    seen = new Set<string>(),
  ): Promise<ReferencedSchema[] | undefined> {
    const found: ReferencedSchema[] = [];
    for (const reference of stored.references ?? []) {
      const subject = inContextOf(stored, reference.subject);
      const name = `${reference.version} ${subject}`;
      if (seen.has(name) || seen.size >= MAX_REFERENCES) continue;
      seen.add(name);
      const inner = await this.#version(subject, reference.version);
      const needed = inner && (await this.referencesOf({ ...inner, subject }, seen));
      if (inner === undefined || needed === undefined) return undefined;
      found.push(...needed, { name: reference.name, schema: inner.schema });
    }
    return found;
  }

  /** Returns the schema's id. A schema that the subject has already needs no right to write. */
  async register(
    subject: string,
    schema: string,
    references?: readonly SchemaReference[],
    schemaType?: string,
  ): Promise<number> {
    const request = {
      subject,
      body: { schema, schemaType, references: references?.length ? references : undefined },
    };
    const what = `subject ${subject}`;
    const lookUp = (): Promise<Registered> => this.#ask(what, (api) => api.Subject.registered(request));
    const add = (): Promise<Registered> => this.#ask(what, (api) => api.Subject.register(request));
    const attempt = async (): Promise<Registered> =>
      (await lookUp()) ?? add().catch((error) => afterRace(error, lookUp));
    const answer = await untilRaceIsWon(attempt, Date.now() + this.#timeoutMs);
    if (typeof answer?.id !== 'number') throw this.#outage(what, 'its answer has no id');
    return answer.id;
  }

  /** True also where the subject has no schema yet. */
  async isCompatible(subject: string, schema: string): Promise<boolean> {
    const answer = await this.#ask<{ is_compatible?: boolean }>(`subject ${subject}`, (api) =>
      api.Subject.compatible({ subject, body: { schema } }),
    );
    return answer?.is_compatible ?? true;
  }

  /** A version that is soft-deleted still describes the records that were written with it. */
  #version(subject: string, version: number): Promise<StoredSchema | undefined> {
    const path = `/subjects/${encodeURIComponent(subject)}/versions/${Number(version)}`;
    return this.#schemaFrom(`version ${version} of ${subject}`, get(path, { deleted: true }));
  }

  async #schemaByGuid(guid: SchemaId): Promise<StoredSchema | undefined> {
    const what = `schema ${guid}`;
    const path = `/schemas/guids/${guid}`;
    const found = await this.#schemaFrom(what, get(path)).catch(async (error: Error) => {
      if (statusOf(error) !== 404) throw error;
      // A registry that has no GUIDs gives the same 404 as a proxy. Unlike a proxy, it answers about an id.
      await this.schema(1);
      return undefined;
    });
    if (!found?.references?.length || found.subject !== undefined) return found;
    const context = (await this.#ask<{ context: string }[]>(what, get(`${path}/ids`)))?.[0]?.context;
    return context === undefined || context === '.' ? found : { ...found, subject: `:${context}:` };
  }

  async #schemaFrom(what: string, send: Send): Promise<StoredSchema | undefined> {
    const answer = await this.#ask<StoredSchema>(what, send);
    if (answer !== undefined && typeof answer.schema !== 'string')
      throw this.#outage(what, 'its answer has no schema');
    return answer;
  }

  async #ask<T>(what: string, send: Send): Promise<T | undefined> {
    let timer: NodeJS.Timeout | undefined;
    // The client's own time-out misses a connection that is cut in mid-answer, and it then waits for ever.
    const deadline = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error(`no answer within ${this.#timeoutMs} ms`)), this.#timeoutMs);
    });
    try {
      this.#client ??= registryApi()(this.#options);
      return ((await Promise.race([send(this.#client), deadline])).data() ?? {}) as T;
    } catch (error) {
      const { status, message } = error as { status?: number; message: string };
      const reason = message.replace(/^ticksieve - /, '').slice(0, 300);
      if (status === 404 && NOT_IN_REGISTRY.test(reason)) return undefined;
      if (status === 401 || status === 403) {
        const remedy = "Check the credentials under registry, and that user's rights.";
        throw new SieveError(
          'fatal',
          'registry_denied',
          `The schema registry at ${this.url} denied access to ${what} (status ${status}). ${remedy}`,
        );
      }
      if (status === 409 && LOST_RACE.test(reason)) throw this.#outage(what, reason, status);
      if (status === 409 || status === 422) {
        const remedy = "Use another topic, or relax that subject's compatibility.";
        throw new SieveError(
          'fatal',
          'schema_refused',
          `The schema registry refused a schema for ${what}: ${reason}. ${remedy}`,
        );
      }
      // The client reports a network failure or a time-out as status 400.
      throw this.#outage(what, reason.replace(/^Error, status 400: /, ''), status);
    } finally {
      clearTimeout(timer);
    }
  }

  #outage(what: string, reason: string, status?: number): SieveError {
    const message = `The schema registry at ${this.url} did not answer about ${what}: ${reason}. Check registry.url, and that the registry is up.`;
    return new SieveError('retry', 'registry_unavailable', message, { cause: { status } });
  }
}

type Send = (api: SchemaRegistryAPIClient) => Promise<{ data(): unknown }>;

/** The client has no method for most paths, but lets a request replace its own. */
function get(path: string, query: object = {}): Send {
  return (api) => api.Subject.all({ ...query, path });
}

/**
 * Turns a denial into undefined. It is for optional requests, so that a user with no right to the subject can still
 * read by id.
 */
export function unlessDenied<T>(answer: Promise<T>): Promise<T | undefined> {
  return answer.catch((error: unknown) => {
    if (error instanceof SieveError && error.code === 'registry_denied') return undefined;
    throw error;
  });
}

/** A subject that names no context is in that of the schema. */
export function inContextOf(stored: StoredSchema, subject: string): string {
  return CONTEXT.test(subject) ? subject : (CONTEXT.exec(stored.subject ?? '')?.[0] ?? '') + subject;
}

type Registered = { readonly id?: unknown } | undefined;

function statusOf(error: unknown): number | undefined {
  return ((error as Error).cause as { status?: number } | undefined)?.status;
}

/** The other registration may take seconds to show on a registry that has just started, or be rolled back. */
async function untilRaceIsWon(attempt: () => Promise<Registered>, untilMs: number): Promise<Registered> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (statusOf(error) !== 409 || Date.now() >= untilMs) throw error;
      await sleep(RACE_PAUSE_MS);
    }
  }
}

/** Of instances that register one schema at the same time, some registries refuse all but the first. */
async function afterRace(error: unknown, lookUp: () => Promise<Registered>): Promise<Registered> {
  const refused = error instanceof SieveError && error.code === 'schema_refused';
  for (let tries = 0; refused && tries < RACE_TRIES; tries++) {
    await sleep(RACE_PAUSE_MS);
    const found = await lookUp();
    if (found !== undefined) return found;
  }
  throw error;
}

export function requireRegistry(registry: Registry | undefined): Registry {
  if (registry !== undefined) return registry;
  throw new SieveError(
    'usage',
    'registry_url',
    'Avro, Protobuf and JSON Schema need a schema registry. Set registry.url, or use the json format.',
  );
}

export function subjectOf(topic: string): string {
  return `${topic}-value`;
}
