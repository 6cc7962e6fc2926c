import { rmSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { PageStore } from '@ticksieve/runtime';
import { unusableDirectory } from './failures';
import { RocksStore } from './rocks-store';
import { SharedDatabase } from './shared-database';

/** An empty store in a new directory under `parent`, which is deleted on `close` or when the process exits. */
export async function openScratchStore(parent: string = tmpdir()): Promise<PageStore> {
  const dir = await mkdtemp(join(parent, 'ticksieve-scratch-')).catch((error: unknown) => {
    throw unusableDirectory(parent, error);
  });
  const remove = (): void => {
    process.off('exit', remove);
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  };
  process.once('exit', remove);
  const database = new SharedDatabase(join(dir, 'database'));
  const store = new RocksStore(join(dir, 'pages'), database, () => database.close().then(remove));
  await store.open();
  return store;
}
