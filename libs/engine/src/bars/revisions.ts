import { PageType } from '../state/format';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { Pager } from '../state/pager';

/** What `of` returns for a bar that has no entry. */
export const UNLISTED = -1;
/** Most revisions are of recent bars, so this many of the newest pages stay in memory. */
const RESIDENT_PAGES = 2;

interface RevisionPage {
  /** The revisions by each bar's start. It is undefined while the page is only in the store. */
  revisions: Map<number, number> | undefined;
  /** The checkpoint that last carried it, or Infinity if it has changed since. */
  epoch: number;
}

/**
 * The last revision of some of one symbol's bars of one kind. Each page covers a stretch of time, and is read when
 * one of its bars changes.
 *
 *   in the symbol's page | pages | each page's number |        page | for each bar: start | revision |
 */
export class Revisions {
  readonly #pages = new Map<number, RevisionPage>();
  readonly #pager: Pager;
  readonly #symbol: number;
  readonly #id: number;
  readonly #pageUs: number;

  /** `id` tells the symbol's kinds of bar apart. */
  constructor(pager: Pager, symbol: number, id: number, everyUs: number) {
    this.#pager = pager;
    this.#symbol = symbol;
    this.#id = id;
    this.#pageUs = everyUs * pager.limits.barsPerPage;
  }

  /** The last revision of the bar with this start. Undefined means that a page has to be loaded first. */
  of(startUs: number): number | undefined {
    const number = Math.floor(startUs / this.#pageUs);
    const page = this.#pages.get(number);
    if (page === undefined) return UNLISTED;
    if (page.revisions !== undefined) return page.revisions.get(startUs) ?? UNLISTED;
    this.#pager.want(this.#keyOf(number), PageType.Revisions, (stored) => {
      page.revisions = new Map();
      while (stored.remaining > 0) page.revisions.set(stored.whole(), stored.whole());
    });
    return undefined;
  }

  /** Records a bar's revision. Returns false if a page has to be loaded first. */
  set(startUs: number, revision: number): boolean {
    if (this.of(startUs) === undefined) return false;
    const number = Math.floor(startUs / this.#pageUs);
    const revisions = this.#pages.get(number)?.revisions ?? new Map<number, number>();
    this.#pages.set(number, { revisions: revisions.set(startUs, revision), epoch: Infinity });
    return true;
  }

  /** Forgets the pages whose bars all start at or before this time. */
  dropUpTo(timeUs: number): void {
    for (const number of this.#pages.keys()) {
      if ((number + 1) * this.#pageUs > timeUs) continue;
      this.#pages.delete(number);
      this.#pager.deleteWithSnapshot(this.#symbol, this.#keyOf(number));
    }
  }

  read(page: PageReader): void {
    for (let left = page.count(); left > 0; left--)
      this.#pages.set(page.whole(), { revisions: undefined, epoch: 0 });
  }

  write(out: PageWriter): void {
    out.int(this.#pages.size);
    for (const number of this.#pages.keys()) out.double(number);
    if (this.#pages.size > 0) out.afterPage(() => this.#savePages(out));
  }

  #savePages(out: PageWriter): void {
    let newer = this.#pages.size;
    for (const [number, page] of this.#pages) {
      if (--newer >= RESIDENT_PAGES && page.epoch <= this.#pager.storedEpoch) page.revisions = undefined;
      if (page.epoch < Infinity) continue;
      out.begin(PageType.Revisions);
      for (const [startUs, revision] of page.revisions ?? []) {
        out.double(startUs);
        out.double(revision);
      }
      out.end(this.#keyOf(number));
      page.epoch = this.#pager.epoch;
    }
  }

  #keyOf(number: number): string {
    return `b${[this.#symbol, this.#id, number].map((part) => part.toString(36)).join('.')}`;
  }
}
