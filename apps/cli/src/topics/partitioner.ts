import { SieveError } from '@ticksieve/engine';
import { partitionerOf, Scope, storedRoute, type Log, type Partitioner } from '@ticksieve/runtime';
import type { Config } from '../config';
import { NODE_HOST } from '../run/node-host';

/** Chooses the partitioner for writing to the input: the configured one, else the app's choice, else `murmur2`. */
export async function partitionerFor(log: Log, config: Config): Promise<Partitioner> {
  const { partitioner } = config.input;
  if (partitioner !== 'auto') return partitioner;
  try {
    return partitionerOf((await storedRoute(new Scope(NODE_HOST), log, config)).route);
  } catch (error) {
    // A user that only publishes needs no rights to the app's group and state.
    if (!(error instanceof SieveError && error.code === 'kafka_not_authorized')) throw error;
    process.stderr.write(
      `ticksieve: this user may not read which partitioner ${config.app} has chosen, so murmur2 is used. Set input.partitioner to be sure.\n`,
    );
    return 'murmur2';
  }
}
