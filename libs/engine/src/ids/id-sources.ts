import { Entry, entryHead, WIDTHS_SHIFT } from '../journal/entry';
import { Key, sourceBytes } from '../journal/key';
import type { Run } from '../operators/run';
import { PageType } from '../state/format';
import { Names } from '../state/names';
import type { PageWriter } from '../state/page-writer';
import type { Pager } from '../state/pager';
import type { TickBatch } from '../tick/batch';
import { MAX_LABEL_BYTES } from '../tick/fields';
import type { Work } from '../work';

const KEY = 'o';
/** Further sources are not noted, and their ids are found only when the source is given. */
const MOST_SOURCES = 1024;

/**
 * The sources of the ticks that have no sequence number. An id's key includes its source, so a look-up that gives none
 * tries these, and those whose numbers its symbol follows. Their page is derived from the journal, with the index.
 *
 *   page | each source's name |
 */
export class IdSources {
  readonly #names: Names;
  #saved = 0;

  constructor(seed: number) {
    this.#names = new Names(seed | 0);
  }

  /** False once a source may have gone unnoted. */
  get complete(): boolean {
    return this.#names.count < MOST_SOURCES;
  }

  all(): string[] {
    return Array.from({ length: this.#names.count }, (_, number) => this.#names.textOf(number));
  }

  *open(pager: Pager): Work<void> {
    pager.wantIfStored(KEY, PageType.Sources, (page) => {
      while (page.remaining > 0) {
        const length = page.count(MAX_LABEL_BYTES);
        this.#names.add(this.#saved++, page.view, page.skip(length), length);
      }
    });
    yield* pager.load();
  }

  apply({ source, seq, textView }: TickBatch, { count, rows }: Run): void {
    for (let step = 0; step < count; step++) {
      const row = rows[step];
      if (source.length[row] > 0 && seq[row] !== seq[row])
        this.#note(textView, source.at[row], source.length[row]);
    }
  }

  /** For an entry of the journal that is being indexed again. */
  noteEntry(page: DataView, at: number): void {
    const length = sourceBytes(page.getInt32(at + Entry.Key + Key.Shape, true));
    const seqWords = (entryHead(page, at) >>> WIDTHS_SHIFT) & 3;
    if (length > 0 && seqWords === 0) this.#note(page, at + Entry.Key + Key.Text, length);
  }

  save(out: PageWriter): void {
    const names = this.#names;
    if (this.#saved === names.count) return;
    out.begin(PageType.Sources);
    for (let number = 0; number < names.count; number++) {
      out.int(names.lengthOf(number));
      out.bytes(names.bytesOf(number));
    }
    out.end(KEY, true);
    this.#saved = names.count;
  }

  #note(text: DataView, at: number, length: number): void {
    const names = this.#names;
    if (names.find(text, at, length) < 0 && this.complete) names.add(names.count, text, at, length);
  }
}
