import { Kind, Side, type TickBatch } from '@ticksieve/engine';
import { draw, DRAW_RANGE, keysFor, threshold } from './draw';
import { Names } from './names';
import type { StreamOptions } from './options';
import { Popularity } from './popularity';

/** An amendment names the trade this many ticks before it, so that no trade is amended twice. */
const AMENDMENT_LAG = 37;
const QUANTILES = 4096;
/** Pareto with a tail index of 1.5, about what exchanges see. */
const QUANTITIES = Float64Array.from({ length: QUANTILES }, (_, at) =>
  Math.round(10 * ((at + 0.5) / QUANTILES) ** (-1 / 1.5)),
);

/**
 * What the distinct ticks are. The n-th is a pure function of the seed and n, apart from its sequence
 * number, so a copy of any earlier tick needs no memory.
 */
export class Market {
  readonly popularity: Popularity;
  readonly #options: StreamOptions;
  readonly #names: Names;
  readonly #keys;
  readonly #quoteBelow: number;
  readonly #amendmentBelow: number;

  constructor(options: StreamOptions) {
    this.#options = options;
    this.popularity = new Popularity(options.symbols, options.zipfExponent);
    this.#names = new Names(options);
    this.#keys = keysFor(options.seed, 'column', 'keep', 'kind', 'size', 'level', 'party');
    this.#quoteBelow = threshold(options.quoteShare);
    this.#amendmentBelow = threshold(options.quoteShare + options.amendmentShare);
  }

  symbolOf(tick: number): number {
    const subject = this.#kindOf(tick) >= Kind.Cancel ? tick - AMENDMENT_LAG : tick;
    return this.popularity.pick(draw(this.#keys.column, subject), draw(this.#keys.keep, subject));
  }

  write(batch: TickBatch, row: number, tick: number, symbol: number): void {
    const { startUs, ticksPerSecond, parties } = this.#options;
    const kind = this.#kindOf(tick);
    batch.kind[row] = kind;
    batch.timeUs[row] = startUs + Math.floor((this.#placeOf(tick) * 1e6) / ticksPerSecond);
    this.#names.writeSymbol(batch, row, symbol);
    this.#names.writeId(batch, row, this.#placeOf(kind >= Kind.Cancel ? tick - AMENDMENT_LAG : tick));
    if (kind === Kind.Cancel) return;
    this.#writeValues(batch, row, tick, symbol);
    if (kind === Kind.Trade && parties > 0) {
      this.#names.writeParty(batch, row, draw(this.#keys.party, tick) % parties);
    }
  }

  /** A tick's position in time. */
  #placeOf(tick: number): number {
    return this.#options.newestFirst ? this.#options.ticks - 1 - tick : tick;
  }

  #kindOf(tick: number): number {
    if (this.#amendmentBelow === 0) return Kind.Trade;
    const drawn = draw(this.#keys.kind, tick);
    if (drawn < this.#quoteBelow) return Kind.Quote;
    if (drawn >= this.#amendmentBelow || tick < AMENDMENT_LAG) return Kind.Trade;
    if (draw(this.#keys.kind, tick - AMENDMENT_LAG) < this.#amendmentBelow) return Kind.Trade;
    return drawn & 1 ? Kind.Cancel : Kind.Correct;
  }

  /** Buyers pay the ask and sellers get the bid, in whole cents. */
  #writeValues(batch: TickBatch, row: number, tick: number, symbol: number): void {
    const bits = draw(this.#keys.size, tick);
    const bidCents = this.#bidCents(batch, row, symbol);
    const askCents = bidCents + 1 + ((bits >> 25) & (bits >> 27) & 3);
    if (batch.kind[row] === Kind.Quote) {
      batch.bid[row] = bidCents / 100;
      batch.ask[row] = askCents / 100;
      batch.bidQty[row] = 10 * QUANTITIES[bits % QUANTILES];
      batch.askQty[row] = 10 * QUANTITIES[(bits >> 12) % QUANTILES];
      return;
    }
    const buys = (bits >> 24) & 1;
    batch.side[row] = buys ? Side.Buy : Side.Sell;
    batch.price[row] = (buys ? askCents : bidCents) / 100;
    batch.qty[row] = QUANTITIES[bits % QUANTILES];
  }

  /** Noise on three time scales, each moving by the root of its length as a random walk does. */
  #bidCents(batch: TickBatch, row: number, symbol: number): number {
    const key = draw(this.#keys.level, symbol);
    let position = (batch.timeUs[row] - this.#options.startUs) / 1e6;
    let level = 1;
    for (let swing = 0.001; swing < 0.1; swing *= 5, position /= 25) {
      const step = Math.floor(position);
      const from = draw(key, step | 0);
      const to = draw(key, (step + 1) | 0);
      level += swing * ((from + (to - from) * (position - step)) / DRAW_RANGE - 0.5);
    }
    return Math.round((1000 + (key % 49_000)) * level) | 0;
  }
}
