import { createBirpc } from 'birpc';
import { Worker as Thread } from 'node:worker_threads';
import { MEMBER_METHODS, type Member } from '../http/member';
import { linkOver, type ConfigSource, type ThreadApi } from './thread-link';
import type { Worker, WorkerPlan } from './worker';

// In the bundle this code lies in chunks/, and the thread's entry point beside the program.
const THREAD_MAIN = new URL('../worker.js', import.meta.url);
/** A worker allocates few objects, so in a larger young generation dead buffers would wait long to be freed. */
const YOUNG_HEAP_MB = 12;

/** Loads a thread at once, and returns the function that starts a worker on it. */
export function prepareThread(source: ConfigSource): (plan: WorkerPlan) => Promise<Worker> {
  const thread = new Thread(THREAD_MAIN, { resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB } });
  const remote = createBirpc<ThreadApi>({}, linkOver(thread));
  thread.on('error', (error) => remote.$close(error));
  thread.on('exit', (status) => remote.$close(new Error(`a worker thread ended with status ${status}`)));
  const calls = MEMBER_METHODS.map((method) => [method, (...args: unknown[]) => remote.member(method, args)]);
  return async (plan) => {
    await remote.start(source, plan);
    return {
      member: Object.fromEntries(calls) as Member,
      done: remote.done(),
      // A thread that has ended needs no stop, and `done` tells why it did.
      stop: () => void remote.stop().catch(() => undefined),
    };
  };
}
