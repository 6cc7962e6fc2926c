import { setTimeout as sleep } from 'node:timers/promises';
import type {
  SchemaRegistryAPIClient,
  SchemaRegistryAPIClientArgs,
} from '@kafkajs/confluent-schema-registry/dist/api';
import { SieveError } from '@ticksieve/engine';
import { registryApi } from '../libraries';

export interface RegistrySettings {
  readonly url: string;
  readonly username?: string;
  readonly password?: string;
  /** For bearer authentication. */
  readonly token?: string;
  readonly timeoutMs?: number;
}

export interface SchemaReference {
  readonly name: string;
  readonly subject: string;
  readonly version: number;
}

export interface StoredSchema {
  readonly schema: string;
  /** Absent for Avro. */
  readonly schemaType?: string;
  readonly references?: readonly SchemaReference[];
}

const DEFAULT_TIMEOUT_MS = 10_000;
const MAX_REFERENCES = 100;
const RACE_TRIES = 5;
const RACE_PAUSE_MS = 100;
/**
 * The client drops the registry's error code, so its 404 is told from a proxy's by naming what is missing.
 * The client starts with "Error, status" where the body has no message at all.
 */
const NOT_IN_REGISTRY = /^(?!Error, status).*\b(schema|subject|version|artifact|content)\b/is;

/**
 * A Confluent-compatible schema registry. It never changes a subject's compatibility. Whatever is not
 * plainly the registry's own answer is an outage, and rejects with `retry`.
 */
export class Registry {
  /** Without credentials, so that it can be logged. */
  readonly url: string;
  readonly #options: SchemaRegistryAPIClientArgs;
  readonly #timeoutMs: number;
  #client: SchemaRegistryAPIClient | undefined;

  constructor({ url, username, password, token, timeoutMs = DEFAULT_TIMEOUT_MS }: RegistrySettings) {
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
    this.#options = {
      host: this.url,
      clientId: 'ticksieve',
      middlewares: [() => ({ request: (request) => request.enhance(extras) })],
    };
  }

  /** Undefined where the registry does not know the id. */
  schema(id: number): Promise<StoredSchema | undefined> {
    return this.#schemaFrom(`schema ${id}`, (api) => api.Schema.find({ id }));
  }

  latest(subject: string): Promise<StoredSchema | undefined> {
    return this.#schemaFrom(`subject ${subject}`, (api) => api.Subject.latestVersion({ subject }));
  }

  /** The schemas that this one refers to, each after those that it needs. */
  async referencesOf(stored: StoredSchema, seen = new Set<string>()): Promise<string[]> {
    const texts: string[] = [];
    for (const { subject, version } of stored.references ?? []) {
      const name = `version ${version} of ${subject}`;
      if (seen.has(name) || seen.size >= MAX_REFERENCES) continue;
      seen.add(name);
      const inner = await this.#schemaFrom(name, (api) => api.Subject.version({ subject, version }));
      if (inner !== undefined) texts.push(...(await this.referencesOf(inner, seen)), inner.schema);
    }
    return texts;
  }

  /** Returns the schema's id. A schema that the subject has already needs no right to write. */
  async register(subject: string, schema: string, references?: readonly SchemaReference[]): Promise<number> {
    const request = { subject, body: { schema, references: references?.length ? references : undefined } };
    const what = `subject ${subject}`;
    const lookUp = (): Promise<Registered> => this.#ask(what, (api) => api.Subject.registered(request));
    const add = (): Promise<Registered> => this.#ask(what, (api) => api.Subject.register(request));
    const answer = (await lookUp()) ?? (await add().catch((error) => afterRace(error, lookUp)));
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
      if (status === 409 || status === 422) {
        const remedy = "Use another topic, or relax that subject's compatibility.";
        throw new SieveError(
          'fatal',
          'schema_refused',
          `The schema registry refused a schema for ${what}: ${reason}. ${remedy}`,
        );
      }
      // The client reports a network failure or a time-out as status 400.
      throw this.#outage(what, reason.replace(/^Error, status 400: /, ''));
    } finally {
      clearTimeout(timer);
    }
  }

  #outage(what: string, reason: string): SieveError {
    const message = `The schema registry at ${this.url} did not answer about ${what}: ${reason}. Check registry.url, and that the registry is up.`;
    return new SieveError('retry', 'registry_unavailable', message);
  }
}

type Send = (api: SchemaRegistryAPIClient) => Promise<{ data(): unknown }>;

type Registered = { readonly id?: unknown } | undefined;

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
    'Avro needs a schema registry. Set registry.url, or use the json format.',
  );
}

export function subjectOf(topic: string): string {
  return `${topic}-value`;
}
