import { createBirpc } from 'birpc';
import { Worker as Thread } from 'node:worker_threads';
import { linkOver } from '../run/thread-link';
import type { Writer } from './writer';

// In the bundle this code lies in chunks/, and the thread's entry point beside the program.
const WRITER_MAIN = new URL('../writer.js', import.meta.url);
const YOUNG_HEAP_MB = 12;

export function startWriterThread(): { writer: Writer; stop(): Promise<unknown> } {
  const thread = new Thread(WRITER_MAIN, { resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB } });
  const remote = createBirpc<Writer>({}, linkOver(thread));
  thread.on('error', (error) => remote.$close(error));
  thread.on('exit', (status) => remote.$close(new Error(`the writing thread ended with status ${status}`)));
  return {
    writer: {
      open: (plan) => remote.open(plan),
      write: (delivery) => remote.write(delivery),
      close: () => remote.close(),
    },
    stop: () => thread.terminate(),
  };
}
