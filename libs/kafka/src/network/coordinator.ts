import { Code, PassingError } from '../errors';
import type { Request } from '../protocol/request';
import type { Cluster } from './cluster';
import type { Lane } from './lane';
import { retry, type RetryPolicy } from './retry';

/** These errors mean that the coordinator is busy, so there is no need to look for another. */
const BUSY: readonly (number | undefined)[] = [
  Code.ConcurrentTransactions,
  Code.CoordinatorLoading,
  Code.RebalanceInProgress,
];

export type Send = <T>(request: Request<T>) => Promise<T>;

/** Sends requests to the coordinator of one group or transactional id, and finds it again when it moves. */
export class Coordinator {
  readonly #cluster: Cluster;
  readonly #lane: Lane;
  readonly #find: () => Promise<string>;
  #address: string | undefined;

  constructor(cluster: Cluster, lane: Lane, kind: 'group' | 'transactional id', key: string) {
    this.#cluster = cluster;
    this.#lane = lane;
    this.#find = () => cluster.findCoordinator(kind, key);
  }

  /** Repeats the attempt for as long as it throws passing errors. */
  call<T>(
    attempt: (send: Send) => Promise<T>,
    signal?: AbortSignal,
    policy: RetryPolicy = this.#cluster.policy,
  ): Promise<T> {
    const once = async (): Promise<T> => {
      const address = (this.#address ??= await this.#find());
      try {
        return await attempt((request) => this.#lane.send(address, request, signal));
      } catch (error) {
        if (error instanceof PassingError && !BUSY.includes(error.brokerCode)) this.#address = undefined;
        throw error;
      }
    };
    return retry(policy, once, signal);
  }
}
