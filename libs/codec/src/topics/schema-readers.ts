import { assert, SieveError } from '@ticksieve/engine';
import type { RecordColumns } from '@ticksieve/runtime';
import {
  inContextOf,
  type ReferencedSchema,
  subjectOf,
  unlessDenied,
  type Registry,
  type StoredSchema,
} from '../registry/registry';
import { isGuid, SchemaIdReader, type SchemaId } from '../registry/schema-id';
import { AVRO } from '../formats/avro/avro-format';
import { checkAsFirstRelease } from '../formats/avro/schema-tree';
import type { RecordType, Schema } from '../formats/schema-format';
import { cannotBeRead, formatOf, parseStored } from '../formats/schema-formats';
import type { InputFormat } from '../input-settings';
import { missingColumns } from '../mapping/missing-columns';
import { schemaFitter, type Fit } from './schema-fit';
import {
  type Plans,
  type Spans,
  type Unreadable,
  type ValueReader,
  type ValueReaders,
} from './value-readers';

/** The readers for one type of record. */
interface Readers {
  readonly feed: ValueReader | Unreadable;
  readonly marked: ValueReader | Unreadable;
}

interface Entry extends Partial<Schema> {
  /** Returns the type's readers, and compiles them at the first call. */
  readersOf(type: RecordType | undefined): Readers;
  /** When to ask the registry again. */
  staleAtMs: number;
}

export interface SchemaReadersOptions {
  /** The input topic, also where the records come from its repartition topic. */
  readonly topic: string;
  /** Under any but `auto`, the feed's records of another format are invalid. */
  readonly format: InputFormat;
  /** The topic whose subject gets the input's schemas. */
  readonly cleanTopic?: string;
  readonly warn?: (message: string) => void;
  /**
   * Reads as release 0.1.0 did, so that input which it committed gets the same verdicts again: with no header,
   * context or alias, with no schemas but Avro's, with avsc's rules for names, and whether or not a schema has the id.
   */
  readonly asFirstRelease?: boolean;
  /** Set for records that are only looked at. None of them stops the decoder, or makes it wait for a schema. */
  readonly review?: boolean;
}

const MAX_SCHEMAS = 4096;
const UNKNOWN_FOR_MS = 5000;
const LOOKUPS_AT_ONCE = 8;
/** Registries count their ids up, so one this far beyond the subject's latest is junk. */
const MAX_ID_LEAD = 1_000_000;

const NOT_FRAMED: Unreadable = { detail: 'the record is not in the Confluent wire format' };
const LOOKS_LIKE_JSON: Unreadable = {
  detail: 'the record names no schema, and starts like JSON',
  advice: 'Set input.format to json, or to auto.',
};

/** A compiled reader for each schema on the input topic. Each one that gives ticks is registered for the clean topic. */
export class SchemaReaders implements ValueReaders {
  readonly #entries = new Map<SchemaId, Entry>();
  readonly #loading = new Map<SchemaId, Promise<Entry | undefined>>();
  readonly #ids: SchemaIdReader;
  /** By the first row of each run of the prepared records. */
  #runEnds = new Int32Array(0);

  constructor(
    readonly plans: Plans,
    readonly registry: Registry,
    readonly options: SchemaReadersOptions,
    /** Takes the records that name no schema: under `auto` all of them, and otherwise published ticks. */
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
      for (let row = spans[span], idEnd = row; row < end; row = this.#runEnds[row]) {
        if (row >= idEnd) idEnd = this.#ids.runEnd(records, row, end);
        const id = this.#ids.idOf(records, row);
        const entry = id === undefined ? undefined : this.#entries.get(id);
        this.#runEnds[row] = entry?.selector?.runEnd(records, row, idEnd) ?? idEnd;
        if (id === undefined) continue;
        const staleAtMs = entry?.staleAtMs ?? 0;
        if (staleAtMs !== Infinity && staleAtMs <= Date.now()) (missing ??= new Set()).add(id);
      }
    }
    return missing && this.#loadAll([...missing]);
  }

  readerFor(records: RecordColumns, row: number, marked: boolean): ValueReader | Unreadable {
    const takesPlain = marked || this.options.format === 'auto';
    if (this.plain && takesPlain && this.#ids.isPlain(records, row))
      return this.plain.readerFor(records, row, marked);
    const id = this.#ids.idOf(records, row);
    if (id === undefined) return records.bytes[records.valueAt[row]] === 0x7b ? LOOKS_LIKE_JSON : NOT_FRAMED;
    const entry = this.#entries.get(id);
    assert(entry, 'schemas are prepared before their records are read');
    const readers = entry.readersOf(entry.selector ? entry.selector.typeOf(records, row) : entry.types?.[0]);
    return marked ? readers.marked : readers.feed;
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
    // The entries are stamped together, so that none has gone stale by the time that the last has arrived.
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
    const isRead = otherFormat(stored, this.options.format) === undefined || formatOf(stored) === AVRO;
    if (isRead && entry.types?.some((type) => Object.values(entry.readersOf(type)).some(givesTicks)))
      await this.#registerForClean(id, stored);
    return entry;
  }

  async #compile(
    id: SchemaId,
    stored: StoredSchema,
    references: readonly ReferencedSchema[],
  ): Promise<Entry> {
    const { topic, asFirstRelease } = this.options;
    let schema: Schema;
    try {
      if (asFirstRelease && formatOf(stored) !== AVRO) throw new Error('is not Avro');
      schema = parseStored(stored, references);
      if (asFirstRelease)
        checkAsFirstRelease(
          stored.schema,
          references.map((reference) => reference.schema),
        );
    } catch (error) {
      const readers = unusable(`schema ${id} ${(error as Error).message}`);
      return { readersOf: () => readers, staleAtMs: Infinity };
    }
    const fit = asFirstRelease
      ? (root: RecordType): Fit => ({ root })
      : await schemaFitter(this.registry, topic, stored, schema.types, this.plans.feed);
    const compiled = new Map<RecordType | undefined, Readers>([
      [undefined, both({ detail: `the record's message indexes name no message of schema ${id}` })],
    ]);
    const readersOf = (type: RecordType): Readers => {
      let readers = compiled.get(type);
      if (readers === undefined) compiled.set(type, (readers = this.#readersOf(id, stored, type, fit(type))));
      return readers;
    };
    return { ...schema, readersOf, staleAtMs: Infinity };
  }

  #readersOf(id: SchemaId, stored: StoredSchema, written: RecordType, { root, lack }: Fit): Readers {
    const halt = (): Error => {
      // The next try asks the registry again, which may have a version with the alias by then.
      this.#entries.delete(id);
      return new SieveError(
        'retry',
        'schema_lacks_id',
        `Schema ${id} of the topic ${this.options.topic} ${lack}`,
      );
    };
    try {
      return {
        feed:
          otherFormat(stored, this.options.format) ??
          root.reader(id, this.plans.feed, lack === undefined ? undefined : halt),
        marked: written.reader(id, this.plans.marked),
      };
    } catch (error) {
      if (error instanceof SieveError) throw error;
      return unusable(`schema ${id} ${cannotBeRead(stored, error)}`);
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
        stored.schemaType,
      );
    } catch (error) {
      if (!(error instanceof SieveError) || error.remedy === 'retry') throw error;
      warn?.(
        `Schema ${id} is not listed for the clean topic, whose records still name it by its id. ${error.message}`,
      );
    }
  }
}

function otherFormat(stored: StoredSchema, wanted: InputFormat): Unreadable | undefined {
  const format = formatOf(stored);
  if (format === undefined || wanted === 'auto' || wanted === format.setting) return undefined;
  return {
    detail: `the record is ${format.name}`,
    advice: `Set input.format to ${format.setting}, or to auto.`,
  };
}

function byLength(one: readonly string[], other: readonly string[]): number {
  return one.length - other.length;
}

function both(fault: Unreadable): Readers {
  return { feed: fault, marked: fault };
}

function unusable(detail: string): Readers {
  return both({
    detail,
    advice: 'Have the producer write Avro, Protobuf or JSON, under a schema that can be read.',
  });
}

function unknownSchema(id: SchemaId): Entry {
  const advice = `Check that registry.url is where the producer registered schema ${id}, and those that it refers to.`;
  const unknown = { detail: "the registry does not know the record's schema", advice, provisional: true };
  return { readersOf: () => both(unknown), staleAtMs: 0 };
}

function givesTicks(reader: ValueReader | Unreadable): boolean {
  if (!('mapper' in reader)) return false;
  return reader.mapper.mappers.some(({ readers }) =>
    readers.every(({ field, possible }) => possible || (field !== 'symbol' && field !== 'event_time')),
  );
}

/**
 * What the mapping lacks in the latest schema of the topic's subject. Undefined where it fits, or there is no schema.
 * Of several messages one has to fit, since only the records say which are in use.
 */
export async function checkSchema(
  registry: Registry,
  topic: string,
  { feed }: Plans,
): Promise<string | undefined> {
  const stored = await registry.latest(subjectOf(topic));
  if (stored === undefined) return undefined;
  const references = await registry.referencesOf(stored);
  const latest = `The latest schema of ${subjectOf(topic)}`;
  let types: readonly RecordType[] | undefined;
  try {
    ({ types } = parseStored(stored, references));
    // `publish` registers this schema, and its records are not mapped.
    if (types[0].name === 'ticksieve.Tick') return undefined;
    const fit = await schemaFitter(registry, topic, stored, types, feed);
    const lacks = types.map(fit).map(({ root, lack }) => {
      const { mappers } = root.reader(0, feed).mapper;
      const [missing] = mappers.map((mapper) => missingColumns(mapper, root.paths?.())).sort(byLength);
      return missing.length > 0 || lack === undefined ? missing : [`${latest} ${lack}`];
    });
    return lacks.sort(byLength)[0].join(' ') || undefined;
  } catch (error) {
    if (error instanceof SieveError) throw error;
    return `${latest} ${types ? cannotBeRead(stored, error) : (error as Error).message}`;
  }
}
