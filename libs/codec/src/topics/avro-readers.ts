import { assert, SieveError } from '@ticksieve/engine';
import type { RecordColumns } from '@ticksieve/runtime';
import { schemaIdOf } from '../avro/avro-input';
import { subjectOf, type Registry, type StoredSchema } from '../avro/registry';
import { parseSchema } from '../avro/schema-tree';
import { missingColumns } from '../mapping/missing-columns';
import {
  AvroReader,
  type Plans,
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

const MAX_SCHEMAS = 4096;
const UNKNOWN_FOR_MS = 5000;
const LOOKUPS_AT_ONCE = 8;

const NOT_AVRO: Unreadable = { detail: 'the record is not Avro in the Confluent wire format' };
const LOOKS_LIKE_JSON: Unreadable = {
  detail: 'the record is not Avro, and starts like JSON',
  advice: 'Set input.format to json.',
};

/** A compiled reader for each schema on the input topic. Each one that gives ticks is registered for the clean topic. */
export class AvroReaders implements ValueReaders {
  readonly #entries = new Map<number, Entry>();
  readonly #loading = new Map<number, Promise<Entry>>();

  constructor(
    readonly plans: Plans,
    readonly registry: Registry,
    readonly cleanTopic: string | undefined,
    readonly warn: (message: string) => void,
  ) {}

  prepare(records: RecordColumns): Promise<void> | undefined {
    const { count, view, valueAt, valueLength } = records;
    if (this.#entries.size > MAX_SCHEMAS) this.#entries.clear();
    let missing: Set<number> | undefined;
    for (let row = 0; row < count; row = this.runEnd(records, row)) {
      const id = schemaIdOf(view, valueAt[row], valueLength[row]);
      if (id === undefined) continue;
      const staleAtMs = this.#entries.get(id)?.staleAtMs ?? 0;
      if (staleAtMs !== Infinity && staleAtMs <= Date.now()) (missing ??= new Set()).add(id);
    }
    return missing && this.#loadAll([...missing]);
  }

  readerFor(
    { bytes, view, valueAt, valueLength }: RecordColumns,
    row: number,
    marked: boolean,
  ): ValueReader | Unreadable {
    const id = schemaIdOf(view, valueAt[row], valueLength[row]);
    if (id === undefined) return bytes[valueAt[row]] === 0x7b ? LOOKS_LIKE_JSON : NOT_AVRO;
    const entry = this.#entries.get(id);
    assert(entry, 'schemas are prepared before their records are read');
    return marked ? entry.marked : entry.feed;
  }

  runEnd({ count, view, valueAt, valueLength }: RecordColumns, first: number): number {
    const id = schemaIdOf(view, valueAt[first], valueLength[first]);
    let row = first + 1;
    if (id !== undefined)
      while (row < count && schemaIdOf(view, valueAt[row], valueLength[row]) === id) row++;
    return row;
  }

  async #loadAll(ids: readonly number[]): Promise<void> {
    const entries: Entry[] = [];
    for (let first = 0; first < ids.length; first += LOOKUPS_AT_ONCE) {
      entries.push(
        ...(await Promise.all(ids.slice(first, first + LOOKUPS_AT_ONCE).map((id) => this.#loadOnce(id)))),
      );
    }
    // Stamped together, so that none has gone stale by the time that the last is here.
    entries.forEach((entry, index) => {
      if (entry.staleAtMs !== Infinity) entry.staleAtMs = Date.now() + UNKNOWN_FOR_MS;
      this.#entries.set(ids[index], entry);
    });
  }

  #loadOnce(id: number): Promise<Entry> {
    const loading = this.#loading.get(id) ?? this.#load(id).finally(() => this.#loading.delete(id));
    this.#loading.set(id, loading);
    return loading;
  }

  async #load(id: number): Promise<Entry> {
    const stored = id < 0 ? undefined : await this.registry.schema(id);
    if (stored === undefined) {
      const advice = `Check that registry.url is where the producer registered schema ${id}.`;
      const unknown = { detail: "the registry does not know the record's schema", advice, provisional: true };
      return { feed: unknown, marked: unknown, staleAtMs: 0 };
    }
    const entry = this.#compile(id, stored, await this.registry.referencesOf(stored));
    if (givesTicks(entry.feed) || givesTicks(entry.marked)) await this.#registerForClean(id, stored);
    return entry;
  }

  #compile(id: number, { schema, schemaType = 'AVRO' }: StoredSchema, references: readonly string[]): Entry {
    try {
      if (schemaType !== 'AVRO') throw new Error(`its type is ${schemaType}`);
      const root = parseSchema(schema, references);
      const { feed, marked } = this.plans;
      return {
        feed: new AvroReader(id, root, feed),
        marked: new AvroReader(id, root, marked),
        staleAtMs: Infinity,
      };
    } catch (error) {
      const detail = `schema ${id} cannot be read as Avro: ${(error as Error).message.slice(0, 300)}`;
      const unusable = {
        detail,
        advice: 'Have the producer write Avro records, or plain JSON with input.format json.',
      };
      return { feed: unusable, marked: unusable, staleAtMs: Infinity };
    }
  }

  /** A refusal stops nothing: clean records keep their schema ids, by which any reader can decode them. */
  async #registerForClean(id: number, { schema, references }: StoredSchema): Promise<void> {
    if (this.cleanTopic === undefined) return;
    try {
      await this.registry.register(subjectOf(this.cleanTopic), schema, references);
    } catch (error) {
      if (!(error instanceof SieveError) || error.remedy === 'retry') throw error;
      this.warn(
        `Schema ${id} is not listed for the clean topic, whose records still name it by its id. ${error.message}`,
      );
    }
  }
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
  const references = await registry.referencesOf(stored);
  try {
    const root = parseSchema(stored.schema, references);
    // `publish` registers this schema, and its records are not mapped.
    if (root.type === 'record' && root.name === 'ticksieve.Tick') return undefined;
    return missingColumns(new AvroReader(0, root, feed).mapper).join(' ') || undefined;
  } catch (error) {
    return `The latest schema of ${subjectOf(topic)} cannot be read as Avro: ${(error as Error).message}`;
  }
}
