import { startThread } from '../run/thread-link';
import type { Writer } from './writer';

export function startWriterThread(): { writer: Writer; stop(): Promise<unknown> } {
  const { thread, remote } = startThread<Writer>('writer');
  return {
    writer: {
      open: (plan) => remote.open(plan),
      write: (delivery) => remote.write(delivery),
      close: () => remote.close(),
    },
    stop: () => thread.terminate(),
  };
}
