import { viewOf } from '../bytes';
import { keyDigits, PAGE_VERSION, PageType } from '../state/format';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { Pager } from '../state/pager';
import type { Work } from '../work';
import { entryBytes, isSound } from './entry';

export const JOURNAL_PAGE_BYTES = 16_384;
/*   | version | type | 2 unused bytes | the wall time of its last entry | entries |   */
export const WALL_TIME_AT = 4;
export const FIRST_ENTRY_AT = 12;

const ROOT_KEY = 'ids';
const MOST_SPARE_PAGES = 1024;
const RUN_PAGES = 128;

export interface JournalPage {
  readonly bytes: Uint8Array;
  readonly view: DataView;
  end: number;
}

/** A page that this engine has written, and still has in memory. */
interface RecentPage extends JournalPage {
  readonly words: Int32Array;
  /** The checkpoint that carried the page. */
  epoch: number;
}

/** Shared by all engines of a thread. */
const sparePages: RecentPage[] = [];

function emptyPage(): RecentPage {
  let page = sparePages.pop();
  if (page === undefined) {
    const bytes = new Uint8Array(JOURNAL_PAGE_BYTES);
    bytes.set([PAGE_VERSION, PageType.Journal]);
    page = { bytes, view: viewOf(bytes), words: new Int32Array(bytes.buffer), end: 0, epoch: 0 };
  }
  page.end = FIRST_ENTRY_AT;
  page.epoch = 0;
  return page;
}

export const journalKey = (number: number): string => `i${keyDigits(number, 7)}`;

function readPage(reader: PageReader): JournalPage {
  const { source, view } = reader;
  reader.expect(source.length <= JOURNAL_PAGE_BYTES, 'it is too long');
  let at = FIRST_ENTRY_AT;
  while (isSound(view, at, source.length)) at += entryBytes(view, at);
  reader.expect(at === source.length, 'its entries do not fill it');
  return { bytes: source, view, end: at };
}

function copyOf({ bytes, end }: JournalPage, memory: Uint8Array, at: number): JournalPage {
  const copy = memory.subarray(at, at + end);
  copy.set(bytes.subarray(0, end));
  return { bytes: copy, view: viewOf(copy), end };
}

/**
 * Every accepted tick, in numbered pages that grow at the head and are dropped at the other end. It is both the
 * memory of ids and the record from which a recovery brings symbols up to date. Each page is written once.
 *
 * The newest pages are in memory. Older ones are read from the store each time.
 */
export class Journal {
  firstPage = 0;
  headPage = 0;
  head = emptyPage();
  /** The entries that have an identity. */
  ids = 0;
  /** The collector's estimate of the expired share. It is stored, since it takes many turns to learn. */
  garbageShare = 0;
  /** The wall time that new pages are stamped with, so that a replay knows roughly when their ticks came. */
  wallUs = 0;
  /** The bytes that were ever written to closed pages, and those of them that have been dropped. */
  #closedBytes = 0;
  #droppedBytes = 0;
  /** Pages from here up to the head are in `#recent`. */
  #firstRecent = 0;
  readonly #recent = new Map<number, RecentPage>();
  /** Where the head stood at the last checkpoint. */
  #savedHead = 0;
  #savedBytes = 0;
  #savedFirst = 0;
  readonly #fillBytes: number;
  readonly #pager: Pager;

  /** `stored` comes from outside, since a journal whose root was lost would pass for an empty one. */
  constructor(pager: Pager, stored: boolean) {
    this.#pager = pager;
    this.#fillBytes = pager.limits.journalFillBytes;
    if (stored) pager.want(ROOT_KEY, PageType.JournalRoot, (root) => this.#restore(root));
  }

  /** The bytes that were ever appended. */
  get endBytes(): number {
    return this.#closedBytes + (this.head.end > FIRST_ENTRY_AT ? this.head.end : 0);
  }

  /** No entry lies on this page or a later one. */
  get nextEmptyPage(): number {
    return this.headPage + Number(this.head.end > FIRST_ENTRY_AT);
  }

  get keptBytes(): number {
    return Math.max(0, this.endBytes - this.#droppedBytes);
  }

  get unsavedBytes(): number {
    return this.endBytes - this.#savedBytes;
  }

  get residentBytes(): number {
    return (this.#recent.size + 1) * JOURNAL_PAGE_BYTES;
  }

  /** The page for an entry of at most this size. The caller writes at its `end`, and moves that. */
  roomFor(bytes: number): RecentPage {
    if (this.head.end + bytes > this.#fillBytes) this.turnPage();
    return this.head;
  }

  turnPage(): void {
    if (this.head.end === FIRST_ENTRY_AT) return;
    this.head.view.setFloat64(WALL_TIME_AT, this.wallUs, true);
    this.#closedBytes += this.head.end;
    this.#recent.set(this.headPage++, this.head);
    this.head = emptyPage();
  }

  /** The page if it is among the newest, which are in memory. */
  recentPage(number: number): JournalPage | undefined {
    if (number < this.#firstRecent) return undefined;
    return number === this.headPage ? this.head : this.#recent.get(number);
  }

  /**
   * Gives a function that reads the pages from a number on, a run at a time. Each run takes the memory of the last,
   * since new buffers for a whole journal would set off one full garbage collection after another.
   */
  runReader(): (from: number) => Work<JournalPage[]> {
    let memory = new Uint8Array(0);
    return (from) => {
      const numbers = Array.from(
        { length: Math.min(this.headPage - from, RUN_PAGES) },
        (_, index) => from + index,
      );
      if (memory.length < numbers.length * JOURNAL_PAGE_BYTES)
        memory = new Uint8Array(numbers.length * JOURNAL_PAGE_BYTES);
      return this.scan(numbers, (page, index) => copyOf(page, memory, index * JOURNAL_PAGE_BYTES));
    };
  }

  /**
   * Returns what `look` makes of each page. It sees them in any order, and each only during the call, so the store can
   * read them all into one buffer.
   */
  *scan<T>(numbers: readonly number[], look: (page: JournalPage, index: number) => T): Work<T[]> {
    const pager = this.#pager;
    const results: T[] = [];
    numbers.forEach((number, index) => {
      const recent = this.recentPage(number);
      if (recent !== undefined) return void (results[index] = look(recent, index));
      const key = journalKey(number);
      pager.wantGlance(key, 0, Infinity, (stored) => {
        results[index] = look(readPage(pager.open(key, PageType.Journal, stored)), index);
      });
    });
    yield* pager.load();
    return results;
  }

  /** Drops the oldest page, whose entries have expired or been copied to the head. */
  dropFirst(bytes: number, ids: number): void {
    if (this.firstPage === this.#firstRecent) this.#evictOldest();
    if (this.firstPage < this.#savedHead) this.#pager.delete(journalKey(this.firstPage));
    this.firstPage++;
    this.ids -= ids;
    this.#droppedBytes += bytes;
  }

  /** Lets stored pages leave memory, oldest first. */
  shrinkTo(bytes: number): void {
    while (this.residentBytes > bytes && this.#firstRecent < this.#savedHead) {
      if ((this.#recent.get(this.#firstRecent)?.epoch ?? 0) > this.#pager.storedEpoch) return;
      this.#evictOldest();
    }
  }

  save(out: PageWriter): void {
    if (this.unsavedBytes === 0 && this.firstPage === this.#savedFirst) return;
    this.turnPage();
    for (let number = Math.max(this.#savedHead, this.firstPage); number < this.headPage; number++) {
      const page = this.#recent.get(number) as RecentPage;
      out.put(journalKey(number), page.bytes.subarray(0, page.end), false);
      page.epoch = this.#pager.epoch;
    }
    out.begin(PageType.JournalRoot);
    for (const value of [this.firstPage, this.headPage, this.ids, this.garbageShare, this.keptBytes])
      out.double(value);
    out.end(ROOT_KEY);
    this.#savedFirst = this.firstPage;
    this.#savedHead = this.headPage;
    this.#savedBytes = this.#closedBytes;
  }

  #restore(root: PageReader): void {
    this.firstPage = this.#savedFirst = root.whole();
    this.headPage = this.#savedHead = this.#firstRecent = root.whole();
    this.ids = root.whole();
    this.garbageShare = root.double();
    this.#closedBytes = this.#savedBytes = root.whole();
    root.expect(this.firstPage <= this.headPage, 'its pages are out of order');
  }

  #evictOldest(): void {
    const page = this.#recent.get(this.#firstRecent);
    this.#recent.delete(this.#firstRecent++);
    if (page && page.epoch <= this.#pager.storedEpoch && sparePages.length < MOST_SPARE_PAGES)
      sparePages.push(page);
  }
}
