import { addTick, decodeText, encodeText, readTick, SieveError, Verdict, viewOf } from '@ticksieve/engine';
import type { Results, Tick, TickBatch } from '@ticksieve/engine';
import {
  NO_HEADERS,
  WHOLE,
  type Lists,
  type OutputEncoder,
  type RecordColumns,
  type RecordWriter,
  type TickDecoder,
} from '@ticksieve/runtime';
import type { Process } from './process';

/** An input record's value, as JSON, is one of these or a list of them. */
export interface SimTick extends Tick {
  readonly skip?: boolean;
  /** The registry knows this record's schema only from this time on. */
  readonly schemaFromMs?: number;
  readonly padding?: string;
  readonly venue?: string;
  readonly fee?: number;
}

export interface SimFeatures {
  readonly symbol: string;
  readonly event_id: string;
  readonly as_of_us: number;
  readonly cause: 'tick' | 'idle';
  readonly values: readonly (number | null)[];
}

export interface SimRejection {
  readonly reason: string;
  readonly detail: string;
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly index: number | null;
  readonly value: string;
}

export interface SimRegistry {
  downUntilMs: number;
}

/** Undefined for a record that is not a tick. A mapping is the number by which quantities are multiplied. */
export function mapTick(text: string, mapping: string, timestampMs: number): SimTick | undefined {
  if (!text.startsWith('{')) return undefined;
  const tick = JSON.parse(text) as SimTick;
  return { ...tick, qty: tick.qty && tick.qty * Number(mapping), arrival_time_us: timestampMs * 1000 };
}

export function addMapped(batch: TickBatch, tick: SimTick | undefined): number {
  const row = tick ? addTick(batch, tick) : batch.addRow();
  if (!tick) batch.reject(row, Verdict.Invalid, 'not a tick');
  else if (tick.skip) batch.verdict[row] = Verdict.Skipped;
  return row;
}

/** The texts of a list's ticks. Undefined for any other record. */
export function elementsOf(text: string): string[] | undefined {
  return text.startsWith('[')
    ? (JSON.parse(text) as SimTick[]).map((tick) => JSON.stringify(tick))
    : undefined;
}

/** What tells a tick from every other: its record's headers, and its place in the list. */
export function labelOf(headers: string, element: number): string {
  return element === WHOLE ? headers : `${headers}#${element}`;
}

export function simDecoder(
  mapping: string,
  process: Process,
  registry: SimRegistry,
  lists: boolean,
): TickDecoder {
  const isUnknown = (text: string): boolean =>
    [...text.matchAll(/"schemaFromMs":(\d+)/g)].some(([, fromMs]) => Number(fromMs) > process.nowMs());
  const split = (records: RecordColumns, { first, count }: Lists): boolean => {
    let settled = true;
    for (let row = 0; row < records.count; row++) {
      const text = valueOf(records, row);
      const elements = elementsOf(text);
      if (isUnknown(text)) settled = false;
      else if (elements) [first[row], count[row]] = [0, elements.length];
    }
    return settled;
  };
  const decode = (records: RecordColumns, batch: TickBatch): boolean => {
    let settled = true;
    batch.clear();
    for (let row = 0; row < records.count; row++) {
      const text = valueOf(records, row);
      const element = records.elementAt(row);
      const tick = mapTick(
        element === WHOLE ? text : (elementsOf(text)?.[element] ?? ''),
        mapping,
        records.timestampMs[row],
      );
      const unknown = isUnknown(text);
      addMapped(batch, unknown ? undefined : tick);
      settled &&= !unknown;
    }
    return settled;
  };
  const withRegistry = (work: () => boolean): boolean | Promise<boolean> => {
    const down = process.nowMs() < registry.downUntilMs;
    if (!down && process.random() < 0.9) return work();
    return process.perform('other', () => {
      if (down) throw new SieveError('retry', 'registry_unreachable', 'The registry is down.');
      return work();
    });
  };
  return {
    decode: (records, batch) => withRegistry(() => decode(records, batch)),
    split: lists ? (records, found) => withRegistry(() => split(records, found)) : undefined,
  };
}

/** Tells `note` the label of each tick that the decoder reads from a merge of these topics. */
export function witnessed(
  decoder: TickDecoder,
  topics: readonly string[],
  note: (label: string) => void,
): TickDecoder {
  return {
    ...decoder,
    decode(records, batch) {
      const places = records.origins?.places ?? [];
      const merged = places.length > 1 && places.every(({ topic }) => topics.includes(topic));
      const labels = Array.from({ length: merged ? records.count : 0 }, (_, row) =>
        labelOf(
          decodeText(records.bytes, records.headersAt[row], records.headersLength[row]),
          records.elementAt(row),
        ),
      );
      const noteAll = (): void => labels.forEach(note);
      const settled = decoder.decode(records, batch);
      // Records that meet a registry outage are given again, and are taken only then.
      if (typeof settled === 'boolean') noteAll();
      else settled.then(noteAll, () => undefined);
      return settled;
    },
  };
}

export function featuresAt(
  batch: TickBatch,
  results: Results,
  row: number,
  cause: 'tick' | 'idle',
): SimFeatures {
  const { features, featureCount } = results;
  return {
    symbol: batch.getText(batch.symbol, row),
    event_id: batch.getText(batch.eventId, row),
    as_of_us: results.asOfUs[row],
    cause,
    values: Array.from(features.subarray(row * featureCount, (row + 1) * featureCount)),
  };
}

const writeFeatures: OutputEncoder['features'] = (out, batch, results, row, cause) => {
  const features = featuresAt(batch, results, row, cause);
  writeJson(out, features.symbol, features);
};

export const SIM_ENCODER: OutputEncoder = {
  features: writeFeatures,
  latest: writeFeatures,
  bar: (out, bar) => writeJson(out, bar.symbol, bar),
  event: (out, event) => writeJson(out, event.symbol, event),
  rejected: (out, records, row, rejection) =>
    writeJson(out, '', { ...rejection, offset: records.offset[row], value: valueOf(records, row) }),
};

/** Stands for a standard tick. */
export function cleanTick({ symbol, event_id, event_time_us }: Tick): Partial<Tick> {
  return { symbol, event_id, event_time_us };
}

export const LIST_ENCODER: OutputEncoder = {
  ...SIM_ENCODER,
  clean: (out, batch, row) =>
    writeJson(out, batch.getText(batch.symbol, row), cleanTick(readTick(batch, row))),
};

function valueOf(records: RecordColumns, row: number): string {
  return decodeText(records.bytes, records.valueAt[row], Math.max(records.valueLength[row], 0));
}

function writeJson(out: RecordWriter, key: string, value: unknown): void {
  const [keyBytes, bytes] = [encodeText(key), encodeText(JSON.stringify(value))];
  const at = out.begin(viewOf(keyBytes), 0, keyBytes.length, bytes.length, NO_HEADERS.byteLength);
  out.bytes.set(bytes, at);
  out.end(bytes.length, NO_HEADERS, 0);
}
