import { SieveError, validateTicks, Verdict, type TickBatch } from '@ticksieve/engine';
import { partitionOf, PARTITIONERS, type Partitioner } from '../partitioners';

/**
 * How an app under `input.partitioner: auto` gets a symbol's ticks to one task. It is `undecided` while every tick
 * has been where both partitioners would send it.
 */
export type Route = Partitioner | 'repartition' | 'undecided';

export interface Choice {
  readonly route: Route;
  /** The group has committed it, so it never changes again. */
  readonly kept: boolean;
}

export const NO_CHOICE: Choice = { route: 'undecided', kept: false };

/** The route that serves the ticks behind both. Evidence only ever leads towards `repartition`, so members converge. */
export function combine(a: Route, b: Route): Route {
  if (a === 'undecided' || a === b) return b;
  return b === 'undecided' ? a : 'repartition';
}

/** Whether the row's place matters: it is a tick, or its sequence number counts as seen. The batch must be validated. */
function isRouted({ verdict, symbol, seq }: TickBatch, row: number): boolean {
  if (symbol.length[row] === 0) return false;
  return verdict[row] === Verdict.Pending || (verdict[row] === Verdict.Skipped && !Number.isNaN(seq[row]));
}

export function homeOf(batch: TickBatch, row: number, partitioner: Partitioner, partitions: number): number {
  return partitionOf(partitioner, batch.text, batch.symbol.at[row], batch.symbol.length[row], partitions);
}

/** What a decoded batch from one partition says about its producers. */
export function routeOf(batch: TickBatch, partition: number, partitions: number): Route {
  let route: Route = 'undecided';
  if (partitions === 1) return route;
  let validated = false;
  for (let row = 0; row < batch.count && route !== 'repartition'; row++) {
    if (batch.symbol.length[row] === 0) continue;
    const murmur2 = homeOf(batch, row, 'murmur2', partitions) === partition;
    const crc32 = homeOf(batch, row, 'crc32', partitions) === partition;
    if (murmur2 && crc32) continue;
    if (!validated) validateTicks(batch);
    validated = true;
    if (isRouted(batch, row)) route = combine(route, murmur2 ? 'murmur2' : crc32 ? 'crc32' : 'repartition');
  }
  return route;
}

/** Where a repartition topic is used, or nothing is decided, `murmur2` places the symbols. */
export function partitionerOf(route: Route | undefined): Partitioner {
  return PARTITIONERS.find((partitioner) => partitioner === route) ?? 'murmur2';
}

/** Ends the instance's work, uncommitted, so that it assembles again under another route. */
export class Reroute extends SieveError {
  /** `source` says whether `route` rests on one batch of records, or on what other members have found. */
  constructor(
    readonly route: Route,
    readonly source: 'records' | 'group',
  ) {
    super('fatal', 'rerouted', 'The app has just chosen how its input is routed. Try again.');
  }
}
