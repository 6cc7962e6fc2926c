import { decodeText } from '@ticksieve/engine';
import type { Position } from '../task/position';
import { writeKeyed, type RecordColumns, type RecordWriter } from '../ports/records';
import { repartitionTopicName } from '../topology';
import type { Binding } from '../state/binding';
import type { Lineage } from './lineage';
import type { Rules } from '../state/rules';
import { seal, unseal } from '../state/sealed';

// A partition of the state topic is a series of checkpoints, each whole in one transaction:
//   "p" + page key -> the page's bytes, or null to delete it      (any number)
//   "checkpoint"   -> a sealed Manifest                           (always last)
const PAGE_PREFIX = 'p';
const MANIFEST_KEY = 'checkpoint';

export interface Manifest {
  readonly lineage: Lineage;
  /** The pages hold the effect of all input below this offset. */
  readonly offset: number;
  /** How many ticks of the record at `offset` have been read, if it holds several. */
  readonly part?: number;
  /** The offsets of the task's other inputs, if it has several. */
  readonly others?: Position;
  /** The seed of the engine's hashes. Every checkpoint of a partition has the same one. */
  readonly seed: number;
  /**
   * How many symbols the engine knew. Without this count, a store that had lost its pages would look like an empty
   * one.
   */
  readonly symbols: number;
  readonly rules: Rules;
  readonly binding: Binding;
  /** The previous mapping. It is kept until a tick has been accepted under the mapping in `rules`. */
  readonly formerMapping?: string;
}

export function positionOf(
  { binding, offset, part, others = [] }: Manifest,
  app: string,
  partition: number,
): Position {
  const topic = binding.viaId === undefined ? binding.input : repartitionTopicName(app);
  return [{ topic, partition, offset, part }, ...others];
}

/** The mappings under which a checkpoint's newest ticks may have been read. */
export function mappingsOf({ rules, formerMapping }: Manifest): string[] {
  return formerMapping === undefined ? [rules.mapping] : [formerMapping, rules.mapping];
}

export function writePage(out: RecordWriter, key: string, bytes: Uint8Array | undefined): void {
  writeKeyed(out, PAGE_PREFIX + key, bytes);
}

export function writeManifest(out: RecordWriter, manifest: Manifest): void {
  writeKeyed(out, MANIFEST_KEY, seal(manifest));
}

/** Undefined for a record that is not a page. */
export function pageKeyAt(records: RecordColumns, row: number): string | undefined {
  const key = keyAt(records, row);
  return key.startsWith(PAGE_PREFIX) ? key.slice(PAGE_PREFIX.length) : undefined;
}

export function manifestAt(records: RecordColumns, row: number): Manifest | undefined {
  const value = valueAt(records, row);
  return value && keyAt(records, row) === MANIFEST_KEY
    ? (unseal(value, 'A checkpoint') as Manifest)
    : undefined;
}

/** A view, valid until the reader is polled again. */
export function valueAt(records: RecordColumns, row: number): Uint8Array | undefined {
  const at = records.valueAt[row];
  return records.valueLength[row] < 0 ? undefined : records.bytes.subarray(at, at + records.valueLength[row]);
}

function keyAt(records: RecordColumns, row: number): string {
  return decodeText(records.bytes, records.keyAt[row], Math.max(records.keyLength[row], 0));
}
