import { setImmediate } from 'node:timers/promises';
import { isLogPage, type Glance, type PageRequest, type StoredPage } from '@ticksieve/engine';
import { allEnded } from './all-ended';
import type { Changes, Pages } from './database';
import { decodePointer, encodePointer, pointTo, type Pointer } from './pointer';
import { PointerCache } from './pointer-cache';
import { SegmentFiles } from './segment-files';
import { SegmentTable } from './segment-table';

/**
 * The event loop gets a turn before a glance at this many pages. A recovery is one such glance after another, and would
 * otherwise hold up the heartbeats.
 */
const MANY_PAGES = 64;

/** No page has this key. */
export const TABLE_KEY = '\0segments';

/**
 * Keeps log pages in segment files, and their pointers and all other pages in RocksDB. A write appends first,
 * then stores one batch, then removes the segments that died. So a kill leaves at worst bytes without pointers.
 */
export class SegmentedDatabase {
  readonly #database: Pages;
  readonly #files: SegmentFiles;
  readonly #reads = new Set<Promise<unknown>>();
  readonly #pointers = new PointerCache();
  /**
   * Counts the writes that replaced or deleted pointers. A read that overlaps such a write may have been given an
   * outdated pointer.
   */
  #replacements = 0;
  /** The segment table as it is stored. Each write changes a copy, so a failed write leaves this one correct. */
  #storedTable: StoredPage;
  #lastWrite: Promise<unknown> = Promise.resolve();

  private constructor(database: Pages, files: SegmentFiles, storedTable: StoredPage) {
    this.#database = database;
    this.#files = files;
    this.#storedTable = storedTable;
  }

  static async open(database: Pages, dir: string): Promise<SegmentedDatabase> {
    const [storedTable] = await database.read([TABLE_KEY]);
    const files = new SegmentFiles(dir);
    await files.trimTo(new SegmentTable(storedTable).segments);
    return new SegmentedDatabase(database, files, storedTable);
  }

  async read(keys: PageRequest): Promise<StoredPage[]> {
    const reading = keys.glance ? this.#glance(keys, keys.glance) : this.#read(keys);
    this.#reads.add(reading);
    try {
      return await reading;
    } finally {
      this.#reads.delete(reading);
    }
  }

  write(changes: Changes): Promise<void> {
    const write = (): Promise<void> => this.#write(changes);
    return (this.#lastWrite = this.#lastWrite.then(write, write));
  }

  async #read(keys: readonly string[]): Promise<StoredPage[]> {
    const values = await (keys.every(isLogPage)
      ? this.#database.readTogether(keys)
      : this.#database.read(keys));
    const pointers = values.map((value, at) => (isLogPage(keys[at]) ? decodePointer(value) : undefined));
    const pages = await this.#files.read(pointers.filter((pointer) => pointer !== undefined));
    return pointers.map((pointer, at) => (pointer ? pages.get(pointer) : values[at]));
  }

  /** Pages that are not shown here, such as those on a slow disk, are read in the usual way. */
  async #glance(keys: readonly string[], glance: Glance): Promise<StoredPage[]> {
    if (keys.length >= MANY_PAGES) await setImmediate();
    const shown = this.#files.show(await this.#pointersOf(keys), glance);
    const rest = keys.filter((_, at) => shown[at] === 0);
    const pages = rest.length > 0 ? (await this.#read(rest)).reverse() : [];
    return keys.map((_, at) => (shown[at] === 0 ? pages.pop() : undefined));
  }

  async #pointersOf(keys: readonly string[]): Promise<(Pointer | undefined)[]> {
    const pointers = keys.map((key) => (isLogPage(key) ? this.#pointers.get(key) : undefined));
    const unknown: number[] = [];
    for (let at = 0; at < keys.length; at++) if (!pointers[at] && isLogPage(keys[at])) unknown.push(at);
    if (unknown.length === 0) return pointers;
    const replacements = this.#replacements;
    const values = await this.#database.readTogether(unknown.map((at) => keys[at]));
    unknown.forEach((at, index) => {
      const pointer = (pointers[at] = decodePointer(values[index]));
      if (pointer && replacements === this.#replacements) this.#pointers.set(keys[at], pointer);
    });
    return pointers;
  }

  async #write(changes: Changes): Promise<void> {
    const { batch, logPages } = separate(changes);
    if (logPages.size === 0) return this.#database.write(batch);

    const table = new SegmentTable(this.#storedTable);
    const replacedKeys = replacedAmong(logPages, table);
    const { segment, offset } = table.end();
    const { appended, pointers } = point(logPages, table, segment, offset, batch);
    const [replaced] = await allEnded([
      this.#pointersOf(replacedKeys),
      this.#files.append(segment, offset, appended),
    ]);

    const deadSegments = releaseAll(replaced, table);
    const storedTable = table.encode();
    batch.push({ key: TABLE_KEY, bytes: storedTable });
    await this.#database.write(batch);
    this.#storedTable = storedTable;
    if (replacedKeys.length > 0) this.#replacements++;
    this.#pointers.replace(replacedKeys, pointers);

    if (deadSegments.length === 0) return;
    // The dead segments are removed only after the reads under way have ended, since those may still point into them.
    await Promise.allSettled(this.#reads);
    await allEnded(deadSegments.map((dead) => this.#files.remove(dead)));
  }
}

// The loops over pages are functions of their own. Within `#write` they would have V8 compile all of it, many times.
// They take no callbacks, whose compiled code would be lost at each full collection.

function separate(changes: Changes): { batch: Changes[number][]; logPages: Map<string, StoredPage> } {
  // A key may come twice in one write, and only its last change counts.
  const parts = { batch: [] as Changes[number][], logPages: new Map<string, StoredPage>() };
  for (const change of changes) {
    if (isLogPage(change.key)) parts.logPages.set(change.key, change.bytes);
    else parts.batch.push(change);
  }
  return parts;
}

function replacedAmong(logPages: ReadonlyMap<string, StoredPage>, table: SegmentTable): string[] {
  const keys: string[] = [];
  for (const key of logPages.keys()) if (table.mayHavePointer(key)) keys.push(key);
  return keys;
}

/** Adds the pages' pointers to the table and the batch. Returns the pages to append at `start`. */
function point(
  logPages: ReadonlyMap<string, StoredPage>,
  table: SegmentTable,
  segment: number,
  start: number,
  batch: Changes[number][],
): { appended: Uint8Array[]; pointers: Map<string, Pointer> } {
  const appended: Uint8Array[] = [];
  const pointers = new Map<string, Pointer>();
  let offset = start;
  for (const [key, page] of logPages) {
    // Segments are counted in bytes, so an empty page could not keep one alive. It stays in RocksDB.
    if (page === undefined || page.length === 0) {
      batch.push({ key, bytes: page });
      continue;
    }
    const pointer = pointTo(page, segment, offset);
    table.add(key, pointer);
    batch.push({ key, bytes: encodePointer(pointer) });
    appended.push(page);
    pointers.set(key, pointer);
    offset += page.length;
  }
  return { appended, pointers };
}

/** Releases the pointers, and returns the segments that have no live page left. */
function releaseAll(pointers: readonly (Pointer | undefined)[], table: SegmentTable): number[] {
  const deadSegments: number[] = [];
  for (const pointer of pointers) {
    if (pointer && table.release(pointer)) deadSegments.push(pointer.segment);
  }
  return deadSegments;
}
