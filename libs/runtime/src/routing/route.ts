import { SieveError, validateTicks, Verdict, type TickBatch } from '@ticksieve/engine';
import { partitionOf, PARTITIONERS, type Partitioner } from '../partitioners';

/**
 * How an app under `input.partitioner: auto` gets a symbol's ticks to one task. It is `undecided` while every tick
 * has been where both partitioners would send it.
 */
export type Route = Partitioner | 'repartition' | 'undecided';

export interface Choice {
  readonly route: Route;
  /** True once the group has committed the route, after which it never changes. */
  readonly kept: boolean;
}

export const NO_CHOICE: Choice = { route: 'undecided', kept: false };

/**
 * Gives the route that suits the ticks behind both `a` and `b`. More evidence only ever leads towards `repartition`,
 * so all members end up agreeing.
 */
export function combine(a: Route, b: Route): Route {
  if (a === 'undecided' || a === b) return b;
  return b === 'undecided' ? a : 'repartition';
}

/**
 * Whether the row must be in its symbol's partition. That holds for a tick, and for a skipped record whose sequence
 * number counts as seen. The batch must have been validated.
 */
function isRouted({ verdict, symbol, seq }: TickBatch, row: number): boolean {
  if (symbol.length[row] === 0) return false;
  return verdict[row] === Verdict.Pending || (verdict[row] === Verdict.Skipped && !Number.isNaN(seq[row]));
}

export function homeOf(batch: TickBatch, row: number, partitioner: Partitioner, partitions: number): number {
  return partitionOf(partitioner, batch.text, batch.symbol.at[row], batch.symbol.length[row], partitions);
}

/** Gives the route that fits a decoded batch from one partition. */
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

/** Ends the instance's work without a commit, so that it starts again under another route. */
export class Reroute extends SieveError {
  /** `source` says whether `route` rests on one batch of records, or on what other members have found. */
  constructor(
    readonly route: Route,
    readonly source: 'records' | 'group',
  ) {
    super('fatal', 'rerouted', 'The app has just chosen how its input is routed. Try again.');
  }
}
