import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import { MAX_SOURCES } from '../state/source-lists';
import type { Book } from './book';
import { hasSide, laterOf, Quote } from './quote';
import { Track, type Shelf } from './track';

/** The sides that a quote has, as bits. */
const Shape = { Bid: 1, Ask: 2 } as const;
const SHAPES = 4;
/** Roughly what a history takes outside the arena, without its chunks. */
const HISTORY_BYTES = 256;

/**
 * One symbol's recent quotes, for the late ticks that ask which prevailed at their time. Each source has a track for
 * each shape of quote. So the latest with a given side is one search away, whatever `quotes.merge` is or becomes.
 *
 *   | from time | next id | places | for each: has a track | track |
 */
export class History {
  /** By the source's number and then by shape. */
  readonly #tracks: (Track | undefined)[] = [];

  constructor(readonly shelf: Shelf) {
    shelf.arena.usedBytes += HISTORY_BYTES;
  }

  /** True if `add` and `fill` can be called for this time. Otherwise it has requested the pages that they need. */
  want(timesUs: Float64Array, step: number): boolean {
    let present = true;
    if (this.shelf.spilledChunks > 0)
      for (const track of this.#tracks) if (track?.want(timesUs, step) === false) present = false;
    return present;
  }

  add(source: number, quote: Float64Array): void {
    const tracks = this.#tracks;
    const shape = (hasSide(quote, Quote.Bid) ? Shape.Bid : 0) | (hasSide(quote, Quote.Ask) ? Shape.Ask : 0);
    while (tracks.length < SHAPES * (source + 1)) tracks.push(undefined);
    (tracks[SHAPES * source + shape] ??= new Track(this.shelf)).insert(quote);
  }

  /** Gives the open book each source's quotes as of this time, which is not before the shelf's `fromUs`. */
  fill(book: Book, timesUs: Float64Array, step: number): void {
    const { cells } = this.shelf.arena;
    const tracks = this.#tracks;
    for (let source = 0; source < tracks.length; source += SHAPES) {
      let bid = 0;
      let ask = 0;
      for (let shape = 0; shape < SHAPES; shape++) {
        const quote = tracks[source + shape]?.latestAt(timesUs, step) ?? 0;
        if (quote === 0) continue;
        if (!book.bySide || (shape & Shape.Bid) !== 0) bid = laterOf(cells, bid, quote);
        if (!book.bySide || (shape & Shape.Ask) !== 0) ask = laterOf(cells, ask, quote);
      }
      book.add(cells, bid, ask);
    }
  }

  spill(tooFull: () => boolean): void {
    for (const track of this.#tracks) track?.spill(tooFull);
  }

  release(discarded: boolean): void {
    for (const track of this.#tracks) track?.release(discarded);
    this.shelf.arena.usedBytes -= HISTORY_BYTES;
  }

  read(page: PageReader): void {
    this.shelf.fromUs = page.double();
    this.shelf.nextId = page.whole();
    for (let left = page.count(SHAPES * MAX_SOURCES); left > 0; left--) {
      const track = page.byte() === 0 ? undefined : new Track(this.shelf);
      track?.read(page);
      this.#tracks.push(track);
    }
  }

  write(out: PageWriter): void {
    out.double(this.shelf.fromUs);
    out.double(this.shelf.nextId);
    out.int(this.#tracks.length);
    for (const track of this.#tracks) {
      out.byte(Number(track !== undefined));
      track?.write(out);
    }
  }
}
