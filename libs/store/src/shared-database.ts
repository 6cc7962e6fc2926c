import type { StoredPage } from '@ticksieve/engine';
import { type Changes, Database, type Pages } from './database';
import { discard } from './discard';
import { isDamage } from './failures';

/** Dead pages that may stay on disk beyond the size of the live ones. */
const SLACK_BYTES = 64 << 20;
const RECLAIM_EVERY_BYTES = 4 << 20;

const ignore = (): void => undefined;

/** The keys of one store. */
export interface Keyspace extends Pages {
  /** Deletes every key, in one step. */
  clear(): Promise<void>;
  /** Makes what was written safe from a power cut, and frees the disk that deleted keys held. */
  compact(): Promise<void>;
}

/**
 * The one RocksDB of a worker. Even an empty RocksDB holds 7 descriptors and reserves 8.5 MB, so the stores
 * share it, each under a prefix. A damaged one is replaced by an empty one. Every keyspace of the old one then
 * fails for good, so that no store mistakes its lost pages for pages that it never had.
 */
export class SharedDatabase {
  readonly #dir: string;
  /** The operations under way. The database must not be closed until they have ended. */
  readonly #running = new Set<Promise<unknown>>();
  #database: Database | undefined;
  #damaged = false;
  #lifecycle: Promise<unknown> = Promise.resolve();
  #lastWrite: Promise<unknown> = Promise.resolve();
  #bytesSinceReclaim = 0;
  #reclaiming = false;

  constructor(dir: string) {
    this.#dir = dir;
  }

  async keyspace(name: string): Promise<Keyspace> {
    const database = await this.#inTurn(() => this.#sound());
    // An encoded name has no slash, and '0' is the character after the slash.
    const [prefix, end] = ['/', '0'].map((last) => encodeURIComponent(name) + last);
    const prefixed = (keys: readonly string[]): string[] => keys.map((key) => prefix + key);
    const use = <T>(work: () => Promise<T>): Promise<T> => this.#use(database, work);
    return {
      read: (keys): Promise<StoredPage[]> => use(() => database.read(prefixed(keys))),
      readTogether: (keys): Promise<StoredPage[]> => use(() => database.readTogether(prefixed(keys))),
      write: (changes): Promise<void> =>
        this.#write(
          database,
          changes.map(({ key, bytes }) => ({ key: prefix + key, bytes })),
        ),
      clear: (): Promise<void> => use(() => database.deleteRange(prefix, end)),
      compact: (): Promise<void> =>
        use(() => database.compactRange(prefix, end)).then(() => this.#reclaim(database)),
    };
  }

  close(): Promise<void> {
    return this.#inTurn(() => this.#release());
  }

  #inTurn<T>(step: () => Promise<T>): Promise<T> {
    return (this.#lifecycle = this.#lifecycle.then(step, step));
  }

  async #sound(): Promise<Database> {
    if (this.#damaged) {
      await this.#release();
      await discard(this.#dir);
      this.#damaged = false;
    }
    return (this.#database ??= await Database.open(this.#dir).catch(async (error: unknown) => {
      if (!isDamage(error)) throw error;
      await discard(this.#dir);
      return Database.open(this.#dir);
    }));
  }

  async #release(): Promise<void> {
    const database = this.#database;
    this.#database = undefined;
    await Promise.allSettled(this.#running);
    // A damaged database reports that again here, and still lets go of its files.
    await database?.close().catch(ignore);
  }

  /** Writes take turns, since RocksDB holds two copies of a batch, and a stalled write holds an I/O thread. */
  async #write(database: Database, changes: Changes): Promise<void> {
    const write = (): Promise<void> => this.#use(database, () => database.write(changes));
    await (this.#lastWrite = this.#lastWrite.then(write, write));
    this.#bytesSinceReclaim += changes.reduce((total, { bytes }) => total + (bytes?.length ?? 0), 0);
    if (this.#bytesSinceReclaim >= RECLAIM_EVERY_BYTES) this.#reclaim(database);
  }

  /** A failure can be ignored here, because RocksDB remembers it and fails the next write. */
  #reclaim(database: Database): void {
    if (this.#reclaiming) return;
    this.#reclaiming = true;
    this.#bytesSinceReclaim = 0;
    void this.#use(database, () => database.reclaim(SLACK_BYTES))
      .catch(ignore)
      .then(() => (this.#reclaiming = false));
  }

  async #use<T>(database: Database, work: () => Promise<T>): Promise<T> {
    if (database !== this.#database) throw new Error('the database that it shared with others was damaged');
    const running = work();
    this.#running.add(running);
    try {
      return await running;
    } catch (error) {
      if (database === this.#database && isDamage(error)) this.#damaged = true;
      throw error;
    } finally {
      this.#running.delete(running);
    }
  }
}
