import { byId } from '../../plots/browser/dom';
import { BAR_FIELDS, Bucket, BUCKET_HEAD, plotsId } from '../contents';
import { CONTENTS } from './contents';

export type KeptBar = Readonly<Record<(typeof BAR_FIELDS)[number], number>>;

export interface SymbolPlots {
  readonly nulls: Float64Array;
  readonly buckets: readonly Float64Array[];
  /** For each configured bar. */
  readonly bars: readonly (readonly KeptBar[])[];
}

/** See `plotsId` for the layout. */
export function readPlots(place: number): SymbolPlots {
  const text = atob(byId(plotsId(place)).textContent ?? '');
  const cells = new Float64Array(new Uint8Array(text.length).map((_, at) => text.charCodeAt(at)).buffer);
  const featureCount = CONTENTS.features.length;
  let at = 0;
  const take = (count: number): Float64Array => cells.subarray(at, (at += count));
  const list = <Item>(read: () => Item): Item[] => Array.from({ length: cells[at++] }, read);
  const bucket = (): Float64Array =>
    take(BUCKET_HEAD + featureCount * Math.min(2, cells[at + Bucket.Records]));
  const bar = (): KeptBar => Object.fromEntries(BAR_FIELDS.map((field) => [field, cells[at++]])) as KeptBar;
  return { nulls: take(featureCount), buckets: list(bucket), bars: CONTENTS.bars.map(() => list(bar)) };
}

/** Undefined where the feature was null in all of the bucket's records. */
export function rangeIn(
  bucket: Float64Array,
  feature: number,
): readonly [low: number, high: number] | undefined {
  const cells = Math.min(2, bucket[Bucket.Records]);
  const at = BUCKET_HEAD + cells * feature;
  return Number.isFinite(bucket[at]) ? [bucket[at], bucket[at + cells - 1]] : undefined;
}
