import { existsSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Lends `work` a private directory, and removes it however the process ends, short of SIGKILL. */
export async function withScratchDirectory<T>(
  parent: string,
  work: (directory: string) => Promise<T>,
): Promise<T> {
  const remove = (): void => {
    // RocksDB's own threads may still be adding files. They go by path, so a new name shuts them out.
    const retired = `${directory}-old`;
    if (existsSync(directory)) renameSync(directory, retired);
    rmSync(retired, { recursive: true, force: true });
    process.off('exit', remove);
    for (const signal of SIGNALS) process.off(signal, interrupt);
  };
  const interrupt = (signal: NodeJS.Signals): void => {
    remove();
    // With the handler gone, the shell sees the death by signal that it expects.
    process.kill(process.pid, signal);
  };
  const directory = mkdtempSync(join(parent, '.ticksieve-'));
  process.on('exit', remove);
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    return await work(directory);
  } finally {
    remove();
  }
}
