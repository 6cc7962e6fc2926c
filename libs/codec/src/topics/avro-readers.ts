import { assert, SieveError } from '@ticksieve/engine';
import type { RecordColumns } from '@ticksieve/runtime';
import { inContextOf, subjectOf, unlessDenied, type Registry, type StoredSchema } from '../registry/registry';
import { isGuid, SchemaIdReader, type SchemaId } from '../registry/schema-id';
import { checkAsFirstRelease, parseSchema } from '../formats/avro/schema-tree';
import { missingColumns } from '../mapping/missing-columns';
import { fitSchema, type Fit } from './schema-fit';
import {
  AvroReader,
  type Plans,
  type Spans,
  type Unreadable,
  type ValueReader,
  type ValueReaders,
} from './value-readers';

interface Entry {
  readonly feed: ValueReader | Unreadable;
  readonly marked: ValueReader | Unreadable;
  /** When to ask the registry again. */
  staleAtMs: number;
}

export interface AvroReadersOptions {
  /** The input topic, also where the records come from its repartition topic. */
  readonly topic: string;
  /** The topic whose subject gets the input's schemas. */
  readonly cleanTopic?: string;
  readonly warn?: (message: string) => void;
  /**
   * Reads as release 0.1.0 did, so that input which it committed gets the same verdicts again: with no header,
   * context or alias, with avsc's rules for names, and whether or not a schema has the id.
   */
  readonly asFirstRelease?: boolean;
  /** For records that are only looked at. None of them stops the decoder, or makes it wait for a schema. */
  readonly review?: boolean;
}

const MAX_SCHEMAS = 4096;
const UNKNOWN_FOR_MS = 5000;
const LOOKUPS_AT_ONCE = 8;
/** Registries count their ids up, so one this far beyond the subject's latest is junk. */
const MAX_ID_LEAD = 1_000_000;

const NOT_AVRO: Unreadable = { detail: 'the record is not Avro in the Confluent wire format' };
const LOOKS_LIKE_JSON: Unreadable = {
  detail: 'the record is not Avro, and starts like JSON',
  advice: 'Set input.format to json, or to auto.',
};

/** A compiled reader for each schema on the input topic. Each one that gives ticks is registered for the clean topic. */
export class AvroReaders implements ValueReaders {
  readonly #entries = new Map<SchemaId, Entry>();
  readonly #loading = new Map<SchemaId, Promise<Entry | undefined>>();
  readonly #ids: SchemaIdReader;
  /** By the first row of each run of the prepared records. */
  #runEnds = new Int32Array(0);

  constructor(
    readonly plans: Plans,
    readonly registry: Registry,
    readonly options: AvroReadersOptions,
    /** Takes the records that name no schema. Without it they are invalid. */
    readonly plain?: ValueReaders,
  ) {
    this.#ids = new SchemaIdReader(!options.asFirstRelease);
  }

  prepare(records: RecordColumns, spans: Spans): Promise<void> | undefined {
    if (this.#entries.size > MAX_SCHEMAS) this.#entries.clear();
    if (records.count > this.#runEnds.length) this.#runEnds = new Int32Array(records.capacity);
    let missing: Set<SchemaId> | undefined;
    for (let span = 0; span < spans.length; span += 2) {
      const end = spans[span + 1];
      for (let row = spans[span]; row < end; row = this.#runEnds[row]) {
        this.#runEnds[row] = this.#ids.runEnd(records, row, end);
        const id = this.#ids.idOf(records, row);
        if (id === undefined) continue;
        const staleAtMs = this.#entries.get(id)?.staleAtMs ?? 0;
        if (staleAtMs !== Infinity && staleAtMs <= Date.now()) (missing ??= new Set()).add(id);
      }
    }
    return missing && this.#loadAll([...missing]);
  }

  readerFor(records: RecordColumns, row: number, marked: boolean): ValueReader | Unreadable {
    if (this.plain && this.#ids.isPlain(records, row)) return this.plain.readerFor(records, row, marked);
    const id = this.#ids.idOf(records, row);
    if (id === undefined) return records.bytes[records.valueAt[row]] === 0x7b ? LOOKS_LIKE_JSON : NOT_AVRO;
    const entry = this.#entries.get(id);
    assert(entry, 'schemas are prepared before their records are read');
    return marked ? entry.marked : entry.feed;
  }

  runEnd(_records: RecordColumns, first: number): number {
    return this.#runEnds[first];
  }

  async #loadAll(ids: readonly SchemaId[]): Promise<void> {
    const entries: (Entry | undefined)[] = [];
    for (let first = 0; first < ids.length; first += LOOKUPS_AT_ONCE) {
      entries.push(
        ...(await Promise.all(ids.slice(first, first + LOOKUPS_AT_ONCE).map((id) => this.#loadOnce(id)))),
      );
    }
    // Stamped together, so that none has gone stale by the time that the last is here.
    entries.forEach((entry, index) => {
      if (entry === undefined) return;
      if (entry.staleAtMs !== Infinity) entry.staleAtMs = Date.now() + UNKNOWN_FOR_MS;
      this.#entries.set(ids[index], entry);
    });
    if (!entries.includes(undefined)) return;
    const { url, waits } = this.registry;
    throw new SieveError(
      'retry',
      'schema_awaited',
      `The schema registry at ${url} does not have schema ${ids[entries.indexOf(undefined)]}, or one that it refers to. Its records are rejected if that lasts for registry.schemaWait, ${waits.waitMs / 1000}s.`,
    );
  }

  #loadOnce(id: SchemaId): Promise<Entry | undefined> {
    const loading =
      this.#loading.get(id) ??
      this.#load(id)
        .catch((error: unknown) => {
          this.registry.waits.cancel(id);
          throw error;
        })
        .finally(() => this.#loading.delete(id));
    this.#loading.set(id, loading);
    return loading;
  }

  /** Undefined while the schema is awaited. */
  async #load(id: SchemaId): Promise<Entry | undefined> {
    const { registry } = this;
    const subject = subjectOf(this.options.topic);
    let stored = await registry.schema(id, this.options.asFirstRelease ? undefined : subject);
    if (stored === undefined && !isGuid(id)) {
      const latest = await unlessDenied(registry.latest(subject));
      if (latest?.id === Number(id)) stored = latest;
      else if (Number(id) > (latest?.id ?? Infinity) + MAX_ID_LEAD) return unknownSchema(id);
    }
    const references = stored && (await registry.referencesOf(stored));
    if (stored === undefined || references === undefined)
      return !this.options.review && this.registry.waits.keepsWaiting(id, Date.now())
        ? undefined
        : unknownSchema(id);
    this.registry.waits.cancel(id);
    const entry = await this.#compile(id, stored, references);
    if (givesTicks(entry.feed) || givesTicks(entry.marked)) await this.#registerForClean(id, stored);
    return entry;
  }

  async #compile(id: SchemaId, stored: StoredSchema, references: readonly string[]): Promise<Entry> {
    const { schema, schemaType = 'AVRO' } = stored;
    const { topic, asFirstRelease } = this.options;
    const { feed, marked } = this.plans;
    if (schemaType !== 'AVRO') return unusable(`schema ${id} ${otherType(schemaType)}`);
    try {
      const written = parseSchema(schema, references);
      if (asFirstRelease) checkAsFirstRelease(schema, references);
      const { root, lack }: Fit = asFirstRelease
        ? { root: written }
        : await fitSchema(this.registry, topic, stored, written, feed);
      const halt = (): Error => {
        // The next try asks the registry again, which may have a version with the alias by then.
        this.#entries.delete(id);
        return new SieveError('retry', 'schema_lacks_id', `Schema ${id} of the topic ${topic} ${lack}`);
      };
      return {
        feed: new AvroReader(id, root, feed, lack === undefined ? undefined : halt),
        marked: new AvroReader(id, written, marked),
        staleAtMs: Infinity,
      };
    } catch (error) {
      if (error instanceof SieveError) throw error;
      return unusable(`schema ${id} cannot be read as Avro: ${(error as Error).message.slice(0, 300)}`);
    }
  }

  /**
   * Registers in the schema's own context, where it keeps the id that clean records name. A refusal stops
   * nothing, since any reader can decode them by that id.
   */
  async #registerForClean(id: SchemaId, stored: StoredSchema): Promise<void> {
    const { cleanTopic, warn } = this.options;
    if (cleanTopic === undefined) return;
    try {
      await this.registry.register(
        inContextOf(stored, subjectOf(cleanTopic)),
        stored.schema,
        stored.references,
      );
    } catch (error) {
      if (!(error instanceof SieveError) || error.remedy === 'retry') throw error;
      warn?.(
        `Schema ${id} is not listed for the clean topic, whose records still name it by its id. ${error.message}`,
      );
    }
  }
}

const READABLE = 'Have the producer write Avro records or plain JSON.';

function otherType(schemaType: string): string {
  return `is of the type ${schemaType.slice(0, 40)}, and Avro is the only type of schema that is read`;
}

function unusable(detail: string): Entry {
  const fault = { detail, advice: READABLE };
  return { feed: fault, marked: fault, staleAtMs: Infinity };
}

function unknownSchema(id: SchemaId): Entry {
  const advice = `Check that registry.url is where the producer registered schema ${id}, and those that it refers to.`;
  const unknown = { detail: "the registry does not know the record's schema", advice, provisional: true };
  return { feed: unknown, marked: unknown, staleAtMs: 0 };
}

function givesTicks(reader: ValueReader | Unreadable): boolean {
  if (!('mapper' in reader)) return false;
  return reader.mapper.readers.every(
    ({ field, possible }) => possible || (field !== 'symbol' && field !== 'event_time'),
  );
}

/** What the mapping lacks in the latest schema of the topic's subject. Undefined where it fits, or there is no schema. */
export async function checkSchema(
  registry: Registry,
  topic: string,
  { feed }: Plans,
): Promise<string | undefined> {
  const stored = await registry.latest(subjectOf(topic));
  if (stored === undefined) return undefined;
  const { schemaType = 'AVRO' } = stored;
  if (schemaType !== 'AVRO')
    return `The latest schema of ${subjectOf(topic)} ${otherType(schemaType)}. ${READABLE}`;
  const references = await registry.referencesOf(stored);
  try {
    const written = parseSchema(stored.schema, references);
    // `publish` registers this schema, and its records are not mapped.
    if (written.type === 'record' && written.name === 'ticksieve.Tick') return undefined;
    const { root, lack } = await fitSchema(registry, topic, stored, written, feed);
    const missing = missingColumns(new AvroReader(0, root, feed).mapper).join(' ');
    return missing || (lack && `The latest schema of ${subjectOf(topic)} ${lack}`);
  } catch (error) {
    if (error instanceof SieveError) throw error;
    return `The latest schema of ${subjectOf(topic)} cannot be read as Avro: ${(error as Error).message}`;
  }
}
