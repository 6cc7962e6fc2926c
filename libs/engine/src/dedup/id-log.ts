import { viewOf } from '../bytes';
import { PAGE_VERSION, PageType } from '../pages/format';
import { PageReader } from '../pages/page-reader';
import type { PageWriter } from '../pages/page-writer';
import type { Pager } from '../pages/pager';
import type { StoredPage, Work } from '../work';
import { entryBytes, entryKeyBytes, Key, LEAST_ENTRY_BYTES } from './entry';

export const ID_PAGE_BYTES = 8192;
/** The page header, padded so that entries start on multiples of four. */
export const FIRST_ENTRY_AT = 4;
const ROOT_KEY = 'ids';
const MOST_SPARE_PAGES = 1024;

export interface IdPage {
  readonly bytes: Uint8Array;
  readonly view: DataView;
  end: number;
  /** The checkpoint that last carried it. */
  epoch: number;
}

/** Shared by all engines of a thread. */
const sparePages: IdPage[] = [];

function emptyPage(): IdPage {
  let page = sparePages.pop();
  if (page === undefined) {
    const bytes = new Uint8Array(ID_PAGE_BYTES);
    bytes.set([PAGE_VERSION, PageType.Ids]);
    page = { bytes, view: viewOf(bytes), end: 0, epoch: 0 };
  }
  page.end = FIRST_ENTRY_AT;
  page.epoch = 0;
  return page;
}

/** Page numbers are keyed in a fixed width, so that the store sees them rise. */
const keyOf = (number: number): string => `i${number.toString(36).padStart(7, '0')}`;

function readPage(number: number, stored: StoredPage): IdPage {
  const reader = new PageReader(keyOf(number), stored, PageType.Ids);
  const { source, view } = reader;
  reader.expect(source.length <= ID_PAGE_BYTES, 'it is too long');
  let at = FIRST_ENTRY_AT;
  while (
    at + LEAST_ENTRY_BYTES <= source.length &&
    entryKeyBytes(view, at) >= Key.Text &&
    entryBytes(view, at) % 4 === 0
  ) {
    at += entryBytes(view, at);
  }
  reader.expect(at === source.length, 'its entries do not fill it');
  return { bytes: source, view, end: at, epoch: 0 };
}

/**
 * Every remembered tick, in numbered pages that grow at the head and are dropped at the other end.
 * The newest pages are in memory. Older ones are read from the store for the length of one lookup.
 */
export class IdLog {
  firstPage = 0;
  headPage = 0;
  head = emptyPage();
  entries = 0;
  /** The collector's estimate of the expired share. It is stored, since it takes many turns to learn. */
  garbageShare = 0;
  /** Pages from here up to the head are in `#recent`. */
  #firstRecent = 0;
  readonly #recent = new Map<number, IdPage>();
  readonly #borrowed = new Map<number, IdPage>();
  /** The head at the last checkpoint. Pages below it are unchanged since. */
  #savedHead = 0;
  #changed = false;
  #stored: boolean;
  readonly #pager: Pager;

  /** `stored` comes from outside, since a log whose root was lost would pass for an empty one. */
  constructor(pager: Pager, stored: boolean) {
    this.#pager = pager;
    this.#stored = stored;
    if (stored)
      pager.want(ROOT_KEY, (page) => this.#restore(new PageReader(ROOT_KEY, page, PageType.IdLogRoot)));
  }

  get residentBytes(): number {
    return (this.#recent.size + 1) * ID_PAGE_BYTES;
  }

  get dirtyBytes(): number {
    const pages = this.headPage - Math.max(this.#savedHead, this.firstPage) + 1;
    return this.#changed ? pages * this.#pager.limits.idPageFillBytes : 0;
  }

  /** Makes room for an entry in `head`, and returns where it starts. */
  claim(bytes: number): number {
    if (this.head.end + bytes > this.#pager.limits.idPageFillBytes) this.turnPage();
    this.#changed = true;
    this.entries++;
    this.head.end += bytes;
    return this.head.end - bytes;
  }

  turnPage(): void {
    if (this.head.end === FIRST_ENTRY_AT) return;
    this.#recent.set(this.headPage++, this.head);
    this.head = emptyPage();
    this.#changed = true;
  }

  /** The page if it is in memory. Otherwise it is now wanted. */
  page(number: number): IdPage | undefined {
    if (number === this.headPage) return this.head;
    return (number >= this.#firstRecent ? this.#recent : this.#borrowed).get(number) ?? this.#want(number);
  }

  /** Reads a run of pages, which stay valid until they are dropped or `shrinkTo` is called. */
  *borrow(from: number, to: number): Work<IdPage[]> {
    const numbers = Array.from({ length: to - from }, (_, index) => from + index);
    for (const number of numbers) this.page(number);
    yield* this.#pager.load();
    return numbers.map((number) => this.page(number) as IdPage);
  }

  holdsFrom(number: number): boolean {
    return this.#firstRecent <= Math.max(number, this.firstPage);
  }

  returnBorrowed(): void {
    if (this.#borrowed.size > 0) this.#borrowed.clear();
  }

  /** Drops the oldest page, whose entries have expired or been copied to the head. */
  dropFirst(entries: number): void {
    if (this.firstPage === this.#firstRecent) this.#evictOldest();
    if (this.firstPage <= this.#savedHead) this.#pager.delete(keyOf(this.firstPage));
    this.firstPage++;
    this.entries -= entries;
    this.#changed = true;
  }

  /** Lets stored pages leave memory, oldest first. */
  shrinkTo(bytes: number): void {
    while (this.residentBytes > bytes && this.#firstRecent < this.#savedHead) {
      if ((this.#recent.get(this.#firstRecent)?.epoch ?? 0) > this.#pager.storedEpoch) return;
      this.#evictOldest();
    }
  }

  /** Makes the next `save` leave a log in the store, even an empty one. */
  establish(): void {
    this.#changed ||= !this.#stored;
    this.#stored = true;
  }

  save(out: PageWriter): void {
    if (!this.#changed) return;
    for (let number = Math.max(this.#savedHead, this.firstPage); number <= this.headPage; number++) {
      const page = this.#recent.get(number) ?? this.head;
      // The head is not copied either: appends only touch bytes past its present end.
      out.put(keyOf(number), page.bytes.subarray(0, page.end), false);
      page.epoch = this.#pager.epoch;
    }
    out.begin(PageType.IdLogRoot);
    for (const value of [this.firstPage, this.headPage, this.entries, this.garbageShare]) out.double(value);
    out.end(ROOT_KEY);
    this.#savedHead = this.headPage;
    this.#changed = false;
  }

  #restore(root: PageReader): void {
    this.firstPage = root.whole();
    this.headPage = this.#savedHead = this.#firstRecent = root.whole();
    this.entries = root.whole();
    this.garbageShare = root.double();
    root.expect(this.firstPage <= this.headPage, 'its pages are out of order');
    this.#pager.want(keyOf(this.headPage), (stored) => {
      const { bytes, end } = readPage(this.headPage, stored);
      this.head.bytes.set(bytes);
      this.head.end = end;
    });
  }

  #want(number: number): undefined {
    this.#pager.want(keyOf(number), (stored) => this.#borrowed.set(number, readPage(number, stored)));
  }

  #evictOldest(): void {
    const page = this.#recent.get(this.#firstRecent);
    this.#recent.delete(this.#firstRecent++);
    if (page && page.epoch <= this.#pager.storedEpoch && sparePages.length < MOST_SPARE_PAGES)
      sparePages.push(page);
  }
}
