import { DEFAULT_SETTINGS, readTick, TickBatch, type Tick } from '@ticksieve/engine';
import { draw, keysFor, threshold } from './draw';
import { Market } from './market';
import { completeOptions, type StreamOptions } from './options';

/**
 * What a correct processor reports once it has read the whole stream. The verdicts hold while the horizon
 * covers every delay and copy (the whole stream, for `history` and `newestFirst`). The gaps hold while
 * `maxDelayUs` is within the grace, with the default sequence window.
 */
export interface TrueCounts {
  read: number;
  accepted: number;
  duplicate: number;
  /** Ticks that were held back. */
  delayed: number;
  /** `gap` events, and the sequence numbers in them. */
  gaps: number;
  missing: number;
}

const LONGEST_GAP = 3;
/** The most ticks that a delay or a recent copy reaches back. */
const MAX_REACH = 2 ** 20;
const NONE = -1;

/** Deals a seeded stream: the market's ticks with copies, delays and lost numbers. Its memory is fixed. */
export class TickGenerator {
  readonly options: StreamOptions;
  readonly counts: TrueCounts = { read: 0, accepted: 0, duplicate: 0, delayed: 0, gaps: 0, missing: 0 };
  readonly #market: Market;
  readonly #keys;
  readonly #copyBelow: number;
  readonly #delayBelow: number;
  readonly #gapBelow: number;
  readonly #longestDelay: number;
  readonly #copyReach: number;
  readonly #seqBySymbol: Float64Array;

  // Rings over the newest ticks. Held-back ticks form one linked list for each turn at which they are due.
  readonly #mask: number;
  readonly #seqs: Float64Array;
  readonly #firstDue: Int32Array;
  readonly #nextDue: Int32Array;
  #turn = 0;

  constructor(given: Partial<StreamOptions> = {}) {
    const options = (this.options = completeOptions(given));
    this.#market = new Market(options);
    this.#keys = keysFor(options.seed, 'copy', 'original', 'delay', 'length', 'gap');
    this.#copyBelow = threshold(options.duplicateShare);
    this.#gapBelow = options.newestFirst ? 0 : threshold(options.gapShare);
    this.#longestDelay = longestDelay(options, this.#market.popularity.topShare);
    this.#delayBelow = this.#longestDelay === 0 ? 0 : threshold(options.disorderShare);
    this.#copyReach = Math.min(MAX_REACH, Math.ceil(options.ticksPerSecond));
    this.#seqBySymbol = new Float64Array(options.symbols);

    const ringSize = 2 ** Math.ceil(Math.log2(Math.max(this.#longestDelay, this.#copyReach) + 2));
    this.#mask = ringSize - 1;
    this.#seqs = new Float64Array(ringSize);
    this.#firstDue = new Int32Array(ringSize).fill(NONE);
    this.#nextDue = new Int32Array(ringSize);
  }

  get done(): boolean {
    return this.counts.read === this.options.ticks;
  }

  /** Clears the batch and adds up to `rows` ticks. Returns how many, which is 0 once the stream has ended. */
  fill(batch: TickBatch, rows: number = batch.capacity): number {
    batch.clear();
    const count = Math.min(rows, batch.capacity, this.options.ticks - this.counts.read);
    while (batch.count < count) this.#step(batch);
    this.counts.read += count;
    return count;
  }

  /** The rest of the stream as objects. It reads ahead by a batch. */
  *[Symbol.iterator](): Generator<Tick, void, undefined> {
    const batch = new TickBatch();
    while (this.fill(batch) > 0) for (let row = 0; row < batch.count; row++) yield readTick(batch, row);
  }

  #step(batch: TickBatch): void {
    const { counts } = this;
    const slot = this.#turn & this.#mask;
    const due = this.#firstDue[slot];
    const dealt = counts.accepted + counts.duplicate;
    if (due !== NONE) {
      this.#firstDue[slot] = this.#nextDue[due & this.#mask];
      this.#emit(batch, due, this.#market.symbolOf(due));
    } else if (dealt === this.options.ticks) this.#turn++;
    else if (dealt > 0 && draw(this.#keys.copy, dealt) < this.#copyBelow) this.#dealCopy(batch);
    else this.#dealNew(batch);
  }

  #dealCopy(batch: TickBatch): void {
    const { accepted } = this.counts;
    const reach = this.options.duplicatesFrom === 'history' ? accepted : Math.min(accepted, this.#copyReach);
    const tick = accepted - 1 - (draw(this.#keys.original, this.counts.duplicate++) % reach);
    this.#emit(batch, tick, this.#market.symbolOf(tick));
  }

  #dealNew(batch: TickBatch): void {
    const tick = this.counts.accepted++;
    const symbol = this.#market.symbolOf(tick);
    // Nothing can be known to be missing before a symbol's first tick, so that one is never disturbed.
    const opens = this.#seqBySymbol[symbol] === 0;
    if (!opens && draw(this.#keys.gap, tick) < this.#gapBelow) this.#loseNumbers(tick, symbol);
    const seq = ++this.#seqBySymbol[symbol];
    this.#seqs[tick & this.#mask] = this.options.newestFirst ? this.options.ticks + 1 - seq : seq;
    this.#turn++;
    if (!opens && draw(this.#keys.delay, tick) < this.#delayBelow) this.#holdBack(tick);
    else this.#emit(batch, tick, symbol);
  }

  #loseNumbers(tick: number, symbol: number): void {
    const lost = 1 + (draw(this.#keys.length, ~tick) % LONGEST_GAP);
    this.#seqBySymbol[symbol] += lost;
    this.counts.gaps++;
    this.counts.missing += lost;
  }

  #holdBack(tick: number): void {
    const slot = (this.#turn + 1 + (draw(this.#keys.length, tick) % this.#longestDelay)) & this.#mask;
    this.#nextDue[tick & this.#mask] = this.#firstDue[slot];
    this.#firstDue[slot] = tick;
    this.counts.delayed++;
  }

  #emit(batch: TickBatch, tick: number, symbol: number): void {
    const row = batch.addRow();
    this.#market.write(batch, row, tick, symbol);
    if (this.counts.accepted - tick <= this.#mask) batch.seq[row] = this.#seqs[tick & this.#mask];
  }
}

/** In ticks. Short enough that the busiest symbol stays well within the sequence window meanwhile. */
function longestDelay(options: StreamOptions, topShare: number): number {
  const numbersPerTick = topShare * (1 + (options.gapShare * (1 + LONGEST_GAP)) / 2);
  const withinWindow = (0.6 * DEFAULT_SETTINGS.sequenceWindow) / numbersPerTick;
  return Math.floor(Math.min((options.maxDelayUs * options.ticksPerSecond) / 1e6, withinWindow, MAX_REACH));
}
