import { assert } from '../errors';
import type { Limits } from '../limits';
import type { Checkpoint, StoredPage, Work } from '../work';
import { PageReader } from './page-reader';
import { PageWriter } from './page-writer';

const MOST_KEYS_PER_READ = 1024;

/** Rewrites a page of an earlier format in the present one. Any other page comes back as it is. */
export type Upgrade = (key: string, type: number, page: StoredPage) => StoredPage;

/** The callers that want to look at one page, and the range of bytes that covers their needs. */
interface Looks {
  from: number;
  to: number;
  readonly waiting: ((page: StoredPage) => void)[];
}

/**
 * An engine's dealings with its store: the pages that it wants read, and which checkpoints are stored.
 * Whatever was saved in checkpoint `epoch` may leave memory once `storedEpoch` has reached it.
 */
export class Pager {
  epoch = 0;
  storedEpoch = 0;
  pagesRead = 0;
  readonly #upgrade: Upgrade | undefined;
  readonly #wanted = new Map<string, (page: StoredPage) => void>();
  #glances = new Map<string, Looks>();
  /** For each key to delete, whether its page is derived. */
  readonly #deleted = new Map<string, boolean>();
  /** By symbol, the pages that only its last snapshot still refers to. */
  readonly #outdated = new Map<number, string[]>();

  constructor(
    readonly limits: Limits,
    upgrade?: Upgrade,
  ) {
    this.#upgrade = upgrade;
  }

  get waiting(): boolean {
    return this.#wanted.size > 0 || this.#glances.size > 0;
  }

  get deletions(): number {
    return this.#deleted.size;
  }

  get checkpointing(): boolean {
    return this.storedEpoch < this.epoch;
  }

  /** Requests a page that must exist. `load` hands it to `receive`. */
  want(key: string, type: number, receive: (page: PageReader) => void): void {
    this.wantBytes(key, (stored) => receive(this.open(key, type, stored)));
  }

  wantIfStored(key: string, type: number, receive: (page: PageReader) => void): void {
    this.wantBytes(key, (stored) => stored && receive(this.open(key, type, stored)));
  }

  wantBytes(key: string, receive: (page: StoredPage) => void): void {
    this.#wanted.set(key, receive);
  }

  /** Requests a look at part of a page, which is valid only during the call. All looks at one page share a read. */
  wantGlance(key: string, from: number, to: number, look: (page: StoredPage) => void): void {
    const looks = this.#glances.get(key);
    if (looks === undefined) return void this.#glances.set(key, { from, to, waiting: [look] });
    looks.from = Math.min(looks.from, from);
    looks.to = Math.max(looks.to, to);
    looks.waiting.push(look);
  }

  /** Reads all requested pages, and those that their receivers request in turn. */
  *load(): Work<void> {
    while (this.waiting) {
      if (this.#glances.size > 0) yield* this.#glance();
      const wanted = [...this.#wanted];
      this.#wanted.clear();
      for (let from = 0; from < wanted.length; from += MOST_KEYS_PER_READ) {
        const part = wanted.slice(from, from + MOST_KEYS_PER_READ);
        const pages = yield part.map(([key]) => key);
        this.pagesRead += part.length;
        part.forEach(([, receive], index) => receive(pages[index]));
      }
    }
  }

  delete(key: string, derived = false): void {
    this.#deleted.set(key, derived);
  }

  /** Deletes a page with the symbol's next snapshot. Until then, a recovery would still need it. */
  deleteWithSnapshot(symbol: number, key: string): void {
    const keys = this.#outdated.get(symbol);
    if (keys === undefined) this.#outdated.set(symbol, [key]);
    else keys.push(key);
  }

  snapshotTaken(symbol: number): void {
    for (const key of this.#outdated.get(symbol) ?? []) this.delete(key);
    this.#outdated.delete(symbol);
  }

  /** A key that is deleted and then written again appears once, as the write. */
  checkpoint(save: (out: PageWriter) => void): Checkpoint {
    assert(!this.checkpointing, 'the last checkpoint is stored before the next is taken');
    const epoch = ++this.epoch;
    const out = new PageWriter();
    save(out);
    const deleted = this.#deleted;
    if (deleted.size > 0) for (const { key } of out.changes) deleted.delete(key);
    for (const [key, derived] of deleted) out.put(key, undefined, derived);
    deleted.clear();
    return {
      changes: out.changes,
      stored: () => {
        this.storedEpoch = epoch;
        out.release();
      },
    };
  }

  open(key: string, type: number, stored: StoredPage): PageReader {
    return new PageReader(key, this.#upgrade ? this.#upgrade(key, type, stored) : stored, type);
  }

  *#glance(): Work<void> {
    const keys = [...this.#glances.keys()];
    const looks = [...this.#glances.values()];
    this.#glances = new Map();
    for (let from = 0; from < keys.length; from += MOST_KEYS_PER_READ) {
      const part = keys.slice(from, from + MOST_KEYS_PER_READ);
      const spans = looks.slice(from, from + MOST_KEYS_PER_READ);
      const show = (index: number, page: StoredPage): void => {
        const { waiting } = spans[index];
        for (let look = waiting.pop(); look !== undefined; look = waiting.pop()) look(page);
      };
      const pages = yield Object.assign(part, { glance: { spans, show } });
      this.pagesRead += part.length;
      for (let index = 0; index < part.length; index++) show(index, pages[index]);
    }
  }
}
