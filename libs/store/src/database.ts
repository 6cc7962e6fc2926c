import type { StoredPage } from '@ticksieve/engine';
import type { PageStore } from '@ticksieve/runtime';
import { allEnded } from './all-ended';
import { RocksDB } from './binaries';

export type Changes = Parameters<PageStore['write']>[0];

export type Pages = Pick<Database, 'read' | 'readTogether' | 'write'>;

const MB = 1 << 20;
const LEAST_KEYS_A_PART = 16;
const MOST_PARTS = 3;

/**
 * Pages go to blob files, so that compaction moves only keys. The engine caches pages itself and the
 * kernel caches files, so there is no block cache.
 */
const OPTIONS = {
  enableBlobFiles: true,
  minBlobSize: 512,
  blobFileSize: 64 * MB,
  // RocksDB would copy the oldest quarter of all pages at each compaction, live or not. See `reclaim`.
  enableBlobGarbageCollection: false,
  blockCache: false,
  tableCacheIndexAndFilterBlocks: false,
  tableBlockSize: 2048,
  // RocksDB reserves this much disk for its log. Writes wait while all the buffers are full.
  writeBufferSize: 4 * MB,
  maxWriteBufferNumber: 3,
  maxOpenFiles: 256,
  maxBackgroundJobs: 2,
  bytesPerSync: 0,
  maxFileOpeningThreads: 1,
  skipStatsUpdateOnOpen: true,
};

const FORCE_COLLECTION = {
  blobGarbageCollectionPolicy: 1,
  blobGarbageCollectionAgeCutoff: 1,
  bottommostLevelCompaction: 2,
};

/** One open RocksDB. Its errors are the binding's own. */
export class Database {
  readonly #db: RocksDB;

  private constructor(db: RocksDB) {
    this.#db = db;
  }

  static async open(dir: string): Promise<Database> {
    const db = new RocksDB(dir, OPTIONS);
    await db.ready();
    return new Database(db);
  }

  /** A long list is read in parts, on several of Node's I/O threads at once. */
  async read(keys: readonly string[]): Promise<StoredPage[]> {
    if (keys.length <= LEAST_KEYS_A_PART) return this.readTogether(keys);
    const size = Math.max(LEAST_KEYS_A_PART, Math.ceil(keys.length / MOST_PARTS));
    const parts = Array.from({ length: Math.ceil(keys.length / size) }, (_, part) =>
      this.readTogether(keys.slice(part * size, (part + 1) * size)),
    );
    // The database must stay open until every part has ended.
    return (await allEnded(parts)).flat();
  }

  /** One trip to an I/O thread, which suits small values. */
  async readTogether(keys: readonly string[]): Promise<StoredPage[]> {
    if (keys.length === 0) return [];
    const batch = this.#db.read({ capacity: keys.length });
    try {
      const [pages] = await Promise.all([Promise.all(keys.map((key) => batch.get(key))), batch.flush()]);
      return pages.map((page) => page ?? undefined);
    } finally {
      batch.destroy();
    }
  }

  async write(changes: Changes): Promise<void> {
    const batch = this.#db.write({ capacity: changes.length });
    try {
      for (const { key, bytes } of changes) {
        if (bytes) batch.tryPut(key, bytes);
        else batch.tryDelete(key);
      }
      await batch.flush();
    } finally {
      batch.destroy();
    }
  }

  async keys(): Promise<string[]> {
    const keys: string[] = [];
    for await (const key of this.#db.keys({}, { capacity: 256 })) keys.push(key.toString());
    return keys;
  }

  deleteRange(start: string, end: string): Promise<void> {
    return this.#db.deleteRange(start, end);
  }

  async compactRange(start: string, end: string): Promise<void> {
    await this.flush();
    await this.#db.compactRange(start, end);
  }

  flush(): Promise<void> {
    return this.#db.flush();
  }

  /**
   * A blob file goes by itself once all its pages are dead, but one long-lived page keeps it whole. So the
   * live pages are copied out when the dead outweigh them, which at most doubles the bytes ever written.
   */
  async reclaim(slackBytes: number): Promise<void> {
    const [totalBytes, deadBytes] = await Promise.all(
      ['size', 'garbage-size'].map(async (figure) =>
        Number(await this.#db.getProperty(`rocksdb.live-blob-file-${figure}`)),
      ),
    );
    if (deadBytes > totalBytes - deadBytes + slackBytes) await this.#db.compact(FORCE_COLLECTION);
  }

  close(): Promise<void> {
    return this.#db.close();
  }
}
