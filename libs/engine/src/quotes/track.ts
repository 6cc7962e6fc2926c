import type { Arena } from '../state/arena';
import { PageType } from '../state/format';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { Pager } from '../state/pager';
import { copyQuote, Quote, QUOTE_CELLS } from './quote';

/** What a chunk takes outside the arena, roughly. It counts against the same budget. */
const CHUNK_BYTES = 128;
/** Quiet sources are many, so a track starts small. */
const FIRST_CAPACITY = 2;
const GROWTH = 4;

/** Neighbouring quotes of a track. It is never empty. */
class Chunk {
  /** The chunk's address, or 0 while it is only in the store. */
  start = 0;
  count = 0;
  capacity = 0;
  firstUs = NaN;
  /** The checkpoint that last carried it as a page, 0 for an earlier run's, or -1 if it has no page. */
  epoch = -1;
  /** True if the chunk has changed since its page was written. The tail has no page, and never counts as changed. */
  changed = false;

  constructor(readonly id: number) {}
}

/** What the tracks of one symbol share. */
export class Shelf {
  /** The history answers for this time and later. It never falls. */
  fromUs = -Infinity;
  nextId = 0;
  spilledChunks = 0;
  changedChunks = 0;

  constructor(
    readonly arena: Arena,
    readonly pager: Pager,
    readonly symbol: number,
    /** Counts the changed chunks of all symbols. */
    readonly all: { changedChunks: number },
  ) {}
}

/**
 * Quotes in the order (time, arrival), in chunks. Time: O(1) at the end, and a binary search elsewhere. It keeps
 * those after the shelf's `fromUs` and at least one before, and no answer depends on when it lets go of the others.
 * The last chunk, the tail, lies in the symbol's page. Each other is a page, and can leave memory.
 *
 *   track | chunks before the tail | for each: id, first time | tail |        chunk | quotes | their cells |
 */
export class Track {
  readonly #chunks: Chunk[] = [];
  readonly #shelf: Shelf;
  readonly #arena: Arena;
  readonly #mostQuotes: number;

  constructor(shelf: Shelf) {
    this.#shelf = shelf;
    this.#arena = shelf.arena;
    this.#mostQuotes = shelf.pager.limits.leafTrades;
  }

  /**
   * True if `latestAt` and `insert` can be called for this time. Otherwise it has requested the page that they need.
   */
  want(timesUs: Float64Array, index: number): boolean {
    const chunk = this.#chunks[this.#chunkAt(timesUs, index)];
    if (chunk.start !== 0) return true;
    this.#shelf.pager.want(this.#keyOf(chunk), PageType.Quotes, (page) => {
      this.#readChunk(chunk, page);
      this.#shelf.spilledChunks--;
    });
    return false;
  }

  /** The address of the latest quote up to this time, or 0. */
  latestAt(timesUs: Float64Array, index: number): number {
    const chunk = this.#chunks[this.#chunkAt(timesUs, index)];
    const place = this.#placeIn(chunk, timesUs, index);
    return place === 0 ? 0 : chunk.start + QUOTE_CELLS * (place - 1);
  }

  /** Inserts a quote that arrived after all the quotes of the track. */
  insert(quote: Float64Array): void {
    const chunks = this.#chunks;
    if (chunks.length === 0) this.#makeRoom(this.#addChunk(0), FIRST_CAPACITY);
    const index = this.#chunkAt(quote, Quote.Time);
    let chunk = chunks[index];
    const isFull = chunk.count === chunk.capacity;
    if (isFull && chunks.length === 1) this.#dropOutdated(chunk);
    let place = this.#placeIn(chunk, quote, Quote.Time);
    if (place === 0 && chunk.firstUs <= this.#shelf.fromUs) return;
    if (chunk.count === this.#mostQuotes) {
      // A track that grows at its end leaves full chunks behind.
      const cut = place === chunk.count && index === chunks.length - 1 ? place : chunk.count >> 1;
      const right = this.#split(index, cut);
      if (place >= cut) [chunk, place] = [right, place - cut];
    } else if (chunk.count === chunk.capacity) this.#makeRoom(chunk, GROWTH * chunk.count);

    const { cells } = this.#arena;
    const at = chunk.start + QUOTE_CELLS * place;
    if (place < chunk.count) cells.copyWithin(at + QUOTE_CELLS, at, chunk.start + QUOTE_CELLS * chunk.count);
    copyQuote(quote, 0, cells, at);
    chunk.count++;
    if (place === 0) chunk.firstUs = quote[Quote.Time];
    if (chunk !== chunks[chunks.length - 1]) this.#mark(chunk, true);
    if (isFull) this.#trim();
  }

  /** Lets the chunks that the store has leave memory, oldest first, while `tooFull` says so. */
  spill(tooFull: () => boolean): void {
    for (const chunk of this.#chunks) {
      if (!tooFull()) return;
      const isStored = !chunk.changed && chunk.epoch >= 0 && chunk.epoch <= this.#shelf.pager.storedEpoch;
      if (!isStored || chunk.start === 0) continue;
      this.#arena.release(chunk.start, QUOTE_CELLS * chunk.capacity);
      chunk.start = 0;
      this.#shelf.spilledChunks++;
    }
  }

  /** Frees the whole track. Its pages are deleted if it is `discarded`, and otherwise stay in the store. */
  release(discarded: boolean): void {
    for (const chunk of this.#chunks) this.#free(chunk, discarded);
  }

  read(page: PageReader): void {
    for (let left = page.count(); left > 0; left--) {
      const chunk = this.#addChunk(this.#chunks.length, page.whole());
      chunk.firstUs = page.double();
      chunk.epoch = 0;
      this.#shelf.spilledChunks++;
    }
    this.#readChunk(this.#addChunk(this.#chunks.length), page);
  }

  write(out: PageWriter): void {
    this.#trim();
    const paged = this.#chunks.slice(0, -1);
    const tail = this.#chunks[paged.length];
    if (paged.length === 0) this.#dropOutdated(tail);
    out.int(paged.length);
    for (const { id, firstUs } of paged) {
      out.double(id);
      out.double(firstUs);
    }
    this.#writeChunk(tail, out);
    out.afterPage(() => {
      for (const chunk of paged.filter(({ changed }) => changed)) {
        out.begin(PageType.Quotes);
        this.#writeChunk(chunk, out);
        out.end(this.#keyOf(chunk));
        chunk.epoch = this.#shelf.pager.epoch;
        this.#mark(chunk, false);
      }
    });
  }

  /** The index of the last chunk that starts at or before this time, or else of the first. */
  #chunkAt(timesUs: Float64Array, index: number): number {
    const chunks = this.#chunks;
    const timeUs = timesUs[index];
    let low = 0;
    for (let high = chunks.length - 1, probe = high; low < high; probe = (low + high + 1) >> 1) {
      if (chunks[probe].firstUs <= timeUs) low = probe;
      else high = probe - 1;
    }
    return low;
  }

  /** How many of the chunk's quotes are timed at or before this time. */
  #placeIn({ start, count }: Chunk, timesUs: Float64Array, index: number): number {
    const { cells } = this.#arena;
    const timeUs = timesUs[index];
    let low = 0;
    for (let high = count, probe = high; low < high; probe = (low + high + 1) >> 1) {
      if (cells[start + QUOTE_CELLS * (probe - 1) + Quote.Time] <= timeUs) low = probe;
      else high = probe - 1;
    }
    return low;
  }

  #addChunk(index: number, id: number = this.#shelf.nextId++): Chunk {
    const chunk = new Chunk(id);
    this.#chunks.splice(index, 0, chunk);
    this.#arena.usedBytes += CHUNK_BYTES;
    return chunk;
  }

  #makeRoom(chunk: Chunk, quotes: number): void {
    const arena = this.#arena;
    const capacity = Math.min(quotes, this.#mostQuotes);
    const start = arena.allocate(QUOTE_CELLS * capacity);
    if (chunk.start !== 0) {
      arena.cells.copyWithin(start, chunk.start, chunk.start + QUOTE_CELLS * chunk.count);
      arena.release(chunk.start, QUOTE_CELLS * chunk.capacity);
    }
    chunk.start = start;
    chunk.capacity = capacity;
  }

  /** Moves a chunk's quotes from `cut` on into a new one after it. */
  #split(index: number, cut: number): Chunk {
    const left = this.#chunks[index];
    const right = this.#addChunk(index + 1);
    this.#makeRoom(right, Infinity);
    const { cells } = this.#arena;
    cells.copyWithin(right.start, left.start + QUOTE_CELLS * cut, left.start + QUOTE_CELLS * left.count);
    right.firstUs = cells[right.start + Quote.Time];
    right.count = left.count - cut;
    left.count = cut;
    this.#mark(left, true);
    this.#mark(right, index + 2 < this.#chunks.length);
    return right;
  }

  #trim(): void {
    const chunks = this.#chunks;
    while (chunks.length > 1 && chunks[1].firstUs <= this.#shelf.fromUs)
      this.#free(chunks.shift() as Chunk, true);
  }

  /** Drops outdated quotes from a track's only chunk. */
  #dropOutdated(chunk: Chunk): void {
    const { cells } = this.#arena;
    const end = chunk.start + QUOTE_CELLS * chunk.count;
    let first = chunk.start;
    while (first + QUOTE_CELLS < end && cells[first + QUOTE_CELLS + Quote.Time] <= this.#shelf.fromUs)
      first += QUOTE_CELLS;
    cells.copyWithin(chunk.start, first, end);
    chunk.count = (end - first) / QUOTE_CELLS;
    chunk.firstUs = cells[chunk.start + Quote.Time];
  }

  #mark(chunk: Chunk, changed: boolean): void {
    const change = Number(changed) - Number(chunk.changed);
    this.#shelf.changedChunks += change;
    this.#shelf.all.changedChunks += change;
    chunk.changed = changed;
  }

  #free(chunk: Chunk, discarded: boolean): void {
    const shelf = this.#shelf;
    if (chunk.start === 0) shelf.spilledChunks--;
    else this.#arena.release(chunk.start, QUOTE_CELLS * chunk.capacity);
    this.#arena.usedBytes -= CHUNK_BYTES;
    this.#mark(chunk, false);
    if (discarded && chunk.epoch >= 0) shelf.pager.deleteWithSnapshot(shelf.symbol, this.#keyOf(chunk));
  }

  #readChunk(chunk: Chunk, page: PageReader): void {
    const count = page.count(this.#mostQuotes);
    page.expect(count > 0, 'a run of quotes is empty');
    let capacity = FIRST_CAPACITY;
    while (capacity < count) capacity *= GROWTH;
    this.#makeRoom(chunk, capacity);
    const { bytes, cells } = this.#arena;
    bytes.set(page.bytes(8 * QUOTE_CELLS * count), 8 * chunk.start);
    chunk.count = count;
    chunk.firstUs = cells[chunk.start + Quote.Time];
  }

  #writeChunk({ start, count }: Chunk, out: PageWriter): void {
    out.int(count);
    out.bytes(this.#arena.bytes.subarray(8 * start, 8 * (start + QUOTE_CELLS * count)));
  }

  #keyOf({ id }: Chunk): string {
    return `h${this.#shelf.symbol.toString(36)}.${id.toString(36)}`;
  }
}
