import { SieveError } from '@ticksieve/engine';
import type { Counts } from '@ticksieve/runtime';
import type { ChannelOptions } from 'birpc';
import type { MessagePort, Worker as Thread } from 'node:worker_threads';
import type { Member } from '../http/member';
import type { WorkerPlan } from './worker';

/** The configuration as text, since the parsed one holds functions and the file may be a pipe. */
export interface ConfigSource {
  readonly text: string;
  readonly path?: string;
}

/** What a worker thread offers the main one. */
export interface ThreadApi {
  start(source: ConfigSource, plan: WorkerPlan): Promise<void>;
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
