import { Database } from './database';
import { discard } from './discard';
import { isDamage, unusableDirectory } from './failures';
import type { RocksStore } from './rocks-store';
import { SegmentedDatabase, TABLE_KEY } from './segmented-database';

const PAGES_A_WRITE = 64;

async function copyPages(dir: string, to: RocksStore): Promise<void> {
  const database = await Database.open(dir);
  try {
    const from = await SegmentedDatabase.open(database, dir);
    const keys = (await database.keys()).filter((key) => key !== TABLE_KEY);
    for (let first = 0; first < keys.length; first += PAGES_A_WRITE) {
      const part = keys.slice(first, first + PAGES_A_WRITE);
      const pages = await from.read(part);
      await to.write(part.map((key, at) => ({ key, bytes: pages[at] })));
    }
  } finally {
    await Promise.allSettled([database.close()]);
  }
}

/**
 * Version 0.1.0 gave each store a RocksDB of its own. This moves one into `to`, which is left empty if the old one
 * is damaged. The old one goes last, so a move that was interrupted starts again.
 */
export async function moveSeparateStore(dir: string, to: RocksStore): Promise<void> {
  try {
    await to.wipe();
    await copyPages(dir, to).catch((error: unknown) => {
      if (!isDamage(error)) throw error;
      return to.wipe();
    });
    await to.compact();
    await discard(dir);
  } catch (error) {
    throw unusableDirectory(dir, error);
  }
}
