import type { StreamOptions } from '@ticksieve/generator';

export const SECOND_US = 1_000_000;
export const MEGABYTE = 2 ** 20;
export const PARTITIONS = 12;
export const HORIZON_US = 180 * SECOND_US;
export const ID_KINDS = ['rising', 'random'] as const;
export type IdKind = (typeof ID_KINDS)[number];

export const DUPLICATE_SHARE = 0.1;
const FULL_TICKS = 12_000_000;
const FULL_TICKS_PER_SECOND = 50_000;

/** The default workload, at its full pace. */
export function workload(ids: IdKind, ticks: number): Partial<StreamOptions> {
  return {
    ticks,
    ids,
    symbols: 1000,
    zipfExponent: 1,
    ticksPerSecond: FULL_TICKS_PER_SECOND,
    duplicateShare: DUPLICATE_SHARE,
    disorderShare: 0.05,
    maxDelayUs: 200_000,
    gapShare: 0.01,
  };
}

/** A smaller stream is slowed down to span the same event time as the full one, so that its ids expire too. */
export function expiringWorkload(ids: IdKind, ticks: number): Partial<StreamOptions> {
  return { ...workload(ids, ticks), ticksPerSecond: FULL_TICKS_PER_SECOND * Math.min(1, ticks / FULL_TICKS) };
}

/** How many records hold this many distinct ticks. */
export function withDuplicates(distinct: number): number {
  return Math.ceil(distinct / (1 - DUPLICATE_SHARE));
}
