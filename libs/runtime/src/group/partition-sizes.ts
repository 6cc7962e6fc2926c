import type { Scope } from '../flow/scope';
import { within } from '../flow/signal';
import type { Log } from '../ports/log';
import type { Profile } from './assignment';

/** The whole group waits for the leader, so it does not wait long for a slow broker. */
const WAIT_MS = 500;

/** How many records each partition holds, which tells how busy it is. Empty where the brokers do not answer in time. */
export async function partitionSizes(
  scope: Scope,
  log: Log,
  { topic, partitions }: Profile,
): Promise<number[]> {
  const asked = Array.from({ length: partitions }, (_, partition) => log.bounds(topic, partition));
  const bounds = await scope.race(within(scope.host, WAIT_MS, Promise.all(asked)));
  return bounds?.map(({ start, end }) => end - start) ?? [];
}
