import { copyBytes, viewOf } from '../bytes';
import { damaged, PAGE_VERSION, PageType } from '../state/format';
import type { Pager } from '../state/pager';
import { entryBytes, isSound } from './entry';
import { JOURNAL_PAGE_BYTES, journalKey } from './journal';

export const WANTED = -1;
/** Few entries have more than this beside their key. */
const USUAL_BYTES = 128;

const placeOf = (page: number, at: number): number => (page * JOURNAL_PAGE_BYTES + at) / 4;

/** Copies of single entries from pages that have left memory. A lookup needs one entry of a page's hundreds. */
export class Excerpts {
  /** A larger view may replace this one. Entries then stay valid in both. */
  view: DataView = new DataView(new ArrayBuffer(0));
  #end = 0;
  /** Pages from here on are known to need no upgrade, so a part of one can be read without its header. */
  #firstPresent = Infinity;
  readonly #offsets = new Map<number, number>();
  readonly #pager: Pager;

  constructor(pager: Pager) {
    this.#pager = pager;
  }

  /** Where `view` has the entry that lies at `at` in that page, or `WANTED` until the pager has loaded it. */
  find(page: number, at: number, keyBytes: number): number {
    const offset = this.#offsets.get(placeOf(page, at));
    if (offset !== undefined) return offset;
    this.#offsets.set(placeOf(page, at), WANTED);
    if (page >= this.#firstPresent) this.#wantPart(page, at, keyBytes + USUAL_BYTES);
    else this.#wantWhole(page, at);
    return WANTED;
  }

  clear(): void {
    if (this.#offsets.size > 0) this.#offsets.clear();
    this.#end = 0;
  }

  #wantPart(page: number, at: number, bytes: number): void {
    this.#pager.wantGlance(journalKey(page), at, at + bytes, (stored) => {
      const view = stored && at + 4 <= stored.length ? viewOf(stored) : undefined;
      if (view === undefined || entryBytes(view, at) > bytes) this.#wantWhole(page, at);
      else this.#keep(page, view, at);
    });
  }

  #wantWhole(page: number, at: number): void {
    const key = journalKey(page);
    this.#pager.wantGlance(key, 0, Infinity, (stored) => {
      if (stored?.[0] === PAGE_VERSION) this.#firstPresent = Math.min(this.#firstPresent, page);
      this.#keep(page, this.#pager.open(key, PageType.Journal, stored).view, at);
    });
  }

  #keep(page: number, from: DataView, at: number): void {
    if (!isSound(from, at, from.byteLength))
      throw damaged(journalKey(page), 'it lacks an entry that the index names');
    const start = this.#end;
    this.#end += entryBytes(from, at);
    if (this.#end > this.view.byteLength) {
      const bytes = new Uint8Array(2 * this.#end);
      bytes.set(new Uint8Array(this.view.buffer));
      this.view = viewOf(bytes);
    }
    copyBytes(from, at, this.#end - start, this.view, start);
    this.#offsets.set(placeOf(page, at), start);
  }
}
