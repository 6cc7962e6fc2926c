import { SieveError } from '@ticksieve/engine';
import type { Counts } from '@ticksieve/runtime';
import { createBirpc, type BirpcReturn, type ChannelOptions } from 'birpc';
import { Worker as Thread, type MessagePort } from 'node:worker_threads';
import type { Member } from '../http/member';
import type { WorkerPlan } from './worker';

/** The configuration as text, since the parsed one holds functions and the file may be a pipe. */
export interface ConfigSource {
  readonly text: string;
  readonly path?: string;
}

/** What a worker thread offers the main one. */
export interface ThreadApi {
  /** Gives the worker's instance id. */
  start(source: ConfigSource, plan: WorkerPlan): Promise<string>;
  done(): Promise<Counts>;
  stop(): Promise<void>;
  member(method: keyof Member, args: unknown[]): Promise<unknown>;
}

interface Message {
  readonly e?: unknown;
  readonly failure?: ConstructorParameters<typeof SieveError>;
}

/** Calls over a port. Cloning would turn a `SieveError` into a plain one, so it travels as its parts. */
export function linkOver(port: MessagePort | Thread): ChannelOptions & { timeout: number } {
  return {
    timeout: -1,
    post: (message: Message) => {
      const { e } = message;
      port.postMessage(
        e instanceof SieveError
          ? { ...message, e: undefined, failure: [e.remedy, e.code, e.message] }
          : message,
      );
    },
    on: (receive) => {
      port.on('message', (message: Message) =>
        receive(message.failure ? { ...message, e: new SieveError(...message.failure) } : message),
      );
    },
  };
}

/** Our threads allocate few objects, so in a larger young generation dead buffers would wait long to be freed. */
const YOUNG_HEAP_MB = 12;

/** Starts one of the bundle's entry points, such as `worker`. Calls to `remote` fail once the thread has ended. */
export function startThread<Api extends object>(entry: string): { thread: Thread; remote: BirpcReturn<Api> } {
  // In the bundle this code lies in chunks/, and the entry points beside the program.
  const main = new URL(`../${entry}.js`, import.meta.url);
  const thread = new Thread(main, { resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB } });
  const remote = createBirpc<Api>({}, linkOver(thread));
  thread.on('error', (error) => remote.$close(error));
  thread.on('exit', (status) => remote.$close(new Error(`a ${entry} thread ended with status ${status}`)));
  return { thread, remote };
}
