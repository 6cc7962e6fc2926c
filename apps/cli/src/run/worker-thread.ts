import { MEMBER_METHODS, type Member } from '../http/member';
import { startThread, type ConfigSource, type ThreadApi } from './thread-link';
import type { Worker, WorkerPlan } from './worker';

/** Loads a thread at once, and returns the function that starts a worker on it. */
export function prepareThread(source: ConfigSource): (plan: WorkerPlan) => Promise<Worker> {
  const { remote } = startThread<ThreadApi>('worker');
  const calls = MEMBER_METHODS.map((method) => [method, (...args: unknown[]) => remote.member(method, args)]);
  return async (plan) => {
    return {
      instanceId: await remote.start(source, plan),
      member: Object.fromEntries(calls) as Member,
      done: remote.done(),
      // A thread that has ended needs no stop, and `done` tells why it did.
      stop: () => void remote.stop().catch(() => undefined),
    };
  };
}
