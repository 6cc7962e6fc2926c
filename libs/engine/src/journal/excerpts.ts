import { copyBytes, viewOf } from '../bytes';
import { PageType } from '../state/format';
import type { Pager } from '../state/pager';
import { entryBytes, isSound } from './entry';
import { JOURNAL_PAGE_BYTES, journalKey } from './journal';

export const WANTED = -1;

/** Copies of single entries from pages that have left memory. A lookup needs one entry of a page's hundreds. */
export class Excerpts {
  /** A larger one may replace it. Entries then stay valid in both. */
  view: DataView = new DataView(new ArrayBuffer(0));
  #end = 0;
  readonly #offsets = new Map<number, number>();
  readonly #pager: Pager;

  constructor(pager: Pager) {
    this.#pager = pager;
  }

  /** Where `view` has the entry that lies at `at` in that page, or `WANTED` until the pager has loaded it. */
  find(page: number, at: number): number {
    const place = (page * JOURNAL_PAGE_BYTES + at) / 4;
    return this.#offsets.get(place) ?? this.#want(page, at, place);
  }

  clear(): void {
    if (this.#offsets.size > 0) this.#offsets.clear();
    this.#end = 0;
  }

  #want(page: number, at: number, place: number): number {
    const key = journalKey(page);
    this.#offsets.set(place, WANTED);
    this.#pager.wantGlance(key, (stored) => {
      const reader = this.#pager.open(key, PageType.Journal, stored);
      reader.expect(isSound(reader.view, at, reader.source.length), 'it lacks an entry that the index names');
      this.#offsets.set(place, this.#keep(reader.view, at));
    });
    return WANTED;
  }

  #keep(page: DataView, at: number): number {
    const start = this.#end;
    this.#end += entryBytes(page, at);
    if (this.#end > this.view.byteLength) {
      const bytes = new Uint8Array(2 * this.#end);
      bytes.set(new Uint8Array(this.view.buffer));
      this.view = viewOf(bytes);
    }
    copyBytes(page, at, this.#end - start, this.view, start);
    return start;
  }
}
