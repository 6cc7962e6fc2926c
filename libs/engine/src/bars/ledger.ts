import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { Pager } from '../state/pager';
import { Revisions, UNLISTED } from './revisions';

/** The settings that tell one kind of bar from another. The grace is not among them, since it changes no figure. */
export interface BarKind {
  readonly name: string;
  readonly everyUs: number;
  /** The canonical form of its `where`, or empty. */
  readonly filter: string;
}

/** A bar that has changed since it was last written, or has never been written. */
export interface PendingBar {
  readonly startUs: number;
  /** The revision that the bar will be written with. */
  readonly revision: number;
}

/** What `lastRevision` returns for a bar that has not been written. */
export const UNWRITTEN = -1;
/** What `lastRevision` returns for a bar that was written once if it has trades, and never if it has none. */
export const ONCE_IF_TRADED = -2;

const Figure = {
  /** No bar that was written under this name ends later, or has a higher revision. */
  WrittenUs: 0,
  MostRevision: 1,
  /** The latest end and the highest revision, as they were when the name was given to this kind of bar. */
  FormerUs: 2,
  FormerRevision: 3,
  /** Bars that start before this time had closed when this kind was added. It is Infinity once the kind is retired. */
  AddedUs: 4,
  /** The end of the latest bar that was written ahead of the clock. */
  EarlyUs: 5,
} as const;
const NEW_FIGURES = [-Infinity, UNWRITTEN, -Infinity, UNWRITTEN, -Infinity, -Infinity];

/**
 * Which of one symbol's bars of one kind are pending, and with which revisions the others were written. The usual
 * bar needs no entry: one that has trades and is not pending was written once, unless `Revisions` lists it.
 *
 *   | id | name | length | filter | figures | pending bars | for each: start, revision | revisions |
 */
export class Ledger {
  /** In the order of time. */
  readonly pending: PendingBar[] = [];
  readonly #figures = Float64Array.from(NEW_FIGURES);
  readonly #revisions: Revisions;

  /**
   * `former` is the ledger of what the name stood for until now. The new kind's revisions lie above all of that
   * ledger's.
   */
  constructor(
    pager: Pager,
    symbol: number,
    readonly id: number,
    readonly kind: BarKind,
    former?: Ledger,
  ) {
    this.#revisions = new Revisions(pager, symbol, id, kind.everyUs);
    if (former === undefined) return;
    const figures = this.#figures;
    figures[Figure.WrittenUs] = figures[Figure.FormerUs] = former.writtenUs;
    figures[Figure.MostRevision] = figures[Figure.FormerRevision] = former.#figures[Figure.MostRevision];
  }

  static read(pager: Pager, symbol: number, page: PageReader): Ledger {
    const id = page.int();
    const kind = { name: page.text(), everyUs: page.whole(), filter: page.text() };
    const ledger = new Ledger(pager, symbol, id, kind);
    page.doubles(ledger.#figures, 0, NEW_FIGURES.length);
    for (let left = page.count(); left > 0; left--)
      ledger.pending.push({ startUs: page.whole(), revision: page.whole() });
    ledger.#revisions.read(page);
    return ledger;
  }

  get writtenUs(): number {
    return this.#figures[Figure.WrittenUs];
  }

  /** Whether the ledger has followed this kind of bar without a break. */
  isOf({ everyUs, filter }: BarKind): boolean {
    return (
      everyUs === this.kind.everyUs && filter === this.kind.filter && this.#figures[Figure.AddedUs] < Infinity
    );
  }

  /** Starts in a running app, with the bars from `addedUs` on that have trades already. */
  beginAt(addedUs: number, startsUs: Iterable<number>): void {
    this.#figures[Figure.AddedUs] = addedUs;
    for (const startUs of startsUs) this.addPending(startUs, this.#formerRevision(startUs) + 1);
  }

  isPending(startUs: number): boolean {
    return this.pending[this.#placeOf(startUs) - 1]?.startUs === startUs;
  }

  /** Whether the bar has been written once before the symbol's clock reached its end. */
  wasWrittenEarly({ startUs, revision }: PendingBar): boolean {
    return revision > 0 && startUs < this.#figures[Figure.EarlyUs];
  }

  /**
   * The revision with which a bar that is not pending was last written. Undefined means that a page has to be loaded
   * first.
   */
  lastRevision(startUs: number): number | undefined {
    const figures = this.#figures;
    if (startUs >= figures[Figure.WrittenUs]) return UNWRITTEN;
    const listed = this.#revisions.of(startUs);
    if (listed !== UNLISTED) return listed;
    const isOlder = startUs < Math.max(figures[Figure.FormerUs], figures[Figure.AddedUs]);
    return isOlder ? this.#formerRevision(startUs) : ONCE_IF_TRADED;
  }

  addPending(startUs: number, revision: number): void {
    this.pending.splice(this.#placeOf(startUs), 0, { startUs, revision });
  }

  /** Notes that a pending bar is being written. Returns false if a page has to be loaded first. */
  record({ startUs, revision }: PendingBar, early: boolean): boolean {
    const figures = this.#figures;
    const usual = revision === 0 && startUs >= figures[Figure.AddedUs];
    if (!usual && !this.#revisions.set(startUs, revision)) return false;
    const endUs = startUs + this.kind.everyUs;
    figures[Figure.WrittenUs] = Math.max(figures[Figure.WrittenUs], endUs);
    figures[Figure.MostRevision] = Math.max(figures[Figure.MostRevision], revision);
    if (early) figures[Figure.EarlyUs] = Math.max(figures[Figure.EarlyUs], endUs);
    return true;
  }

  /**
   * Ends a kind of bar that the settings have dropped. The ledger keeps only what a later kind of the same name needs.
   */
  retire(): void {
    this.#figures[Figure.AddedUs] = Infinity;
    this.pending.length = 0;
    this.#revisions.dropUpTo(Infinity);
  }

  /** Bars that start at or before `lostUs` are never written again. */
  write(out: PageWriter, lostUs: number): void {
    const { name, everyUs, filter } = this.kind;
    out.int(this.id);
    out.text(name);
    out.double(everyUs);
    out.text(filter);
    out.doubles(this.#figures, 0, NEW_FIGURES.length);
    out.int(this.pending.length);
    for (const { startUs, revision } of this.pending) {
      out.double(startUs);
      out.double(revision);
    }
    this.#revisions.dropUpTo(lostUs);
    this.#revisions.write(out);
  }

  #formerRevision(startUs: number): number {
    return startUs < this.#figures[Figure.FormerUs] ? this.#figures[Figure.FormerRevision] : UNWRITTEN;
  }

  /** Returns the index just after the last pending bar that starts at or before this time. */
  #placeOf(startUs: number): number {
    let place = this.pending.length;
    while (place > 0 && this.pending[place - 1].startUs > startUs) place--;
    return place;
  }
}
