import { BarLedger } from './bars';
import { Clock } from './clock';
import type { Book, Entry } from './entry';
import { bookAt, DEFAULT_QUOTES, speaksOf, type Quoted } from './market';
import { quoteOf, type Quote } from './quote';
import type { OracleQuotes, OracleSettings, OracleTick, OracleVerdict, Rules } from './model';

const FIRST_PRUNE_AT = 64;

type Timed = Entry | Quote;

/** The name that all kinds of tick with one id share, or undefined for a tick that nothing identifies. */
export function nameOf(tick: OracleTick): string | undefined {
  const source = tick.source ?? '';
  const id = tick.dedup_key || tick.event_id;
  if (id) return [source.length, ':', source, id].join('');
  return tick.seq === undefined ? undefined : ['#', tick.seq, tick.event_time_us, source].join(' ');
}

/** Puts an entry after all that are not later, which is the order of event time and then arrival. */
function insertInOrder<T extends Timed>(entries: T[], entry: T): void {
  let low = 0;
  for (let high = entries.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (entries[middle].timeUs <= entry.timeUs) low = middle + 1;
    else high = middle;
  }
  if (low === entries.length) entries.push(entry);
  else entries.splice(low, 0, entry);
}

function countUpTo(entries: readonly Timed[], endUs: number): number {
  return 1 + entries.findLastIndex(({ timeUs }) => timeUs <= endUs);
}

function lastUpTo<T extends Timed>(entries: readonly T[], count: number, endUs: number): T[] {
  const end = countUpTo(entries, endUs);
  return entries.slice(Math.max(0, end - count), end);
}

/** Both ends are included. */
function between<T extends Timed>(entries: readonly T[], startUs: number, endUs: number): T[] {
  return entries.slice(
    1 + entries.findLastIndex(({ timeUs }) => timeUs < startUs),
    countUpTo(entries, endUs),
  );
}

/** One symbol's accepted ticks: by name for verdicts and amendments, and in order for features. */
export class Ledger {
  readonly clock: Clock;
  readonly bars: BarLedger;
  /** Amendments that waited for a trade and have not met one. */
  unmatched = 0;
  #trades: Entry[] = [];
  #quotes: Quote[] = [];
  readonly #quoteSources = new Set<string | undefined>();
  readonly #byName = new Map<string, Entry[]>();
  #longestLast = 0;
  /** The longest that a window of last trades has ever been, since it may come back. */
  #keptTrades = 0;
  readonly #quoteRules: OracleQuotes;
  #untilPrune = FIRST_PRUNE_AT;

  constructor(settings: OracleSettings) {
    this.clock = new Clock(settings.horizonUs);
    this.configure(settings);
    this.#quoteRules = settings.quotes ?? DEFAULT_QUOTES;
    this.bars = new BarLedger(settings.bars ?? [], this);
  }

  configure({ horizonUs, features }: OracleSettings): void {
    this.clock.horizonUs = horizonUs;
    this.#longestLast = Math.max(0, ...features.map(({ last }) => last ?? 0));
    this.#keptTrades = Math.max(this.#keptTrades, this.#longestLast);
  }

  /** No trade before this can still arrive or be amended. */
  get oldestUs(): number {
    return Math.min(this.clock.floorUs, this.#trades.at(0)?.timeUs ?? Infinity);
  }

  judge(name: string | undefined, entry: Entry): OracleVerdict {
    const { kind, timeUs } = entry;
    if (timeUs < this.clock.floorUs) return 'too_old';
    const namesakes = name === undefined ? undefined : this.#byName.get(name);
    if (namesakes === undefined) return 'accepted';

    const remembered = namesakes.filter((other) => this.#remembers(other, entry));
    const timeCounts = kind === 'CORRECT' || kind === 'RELEASE';
    const twins = remembered.filter(
      (other) => other.kind === kind && (!timeCounts || other.timeUs === timeUs),
    );
    if (twins.some((twin) => twin.sameContent(entry))) return 'duplicate';
    if (kind !== 'TRADE' && kind !== 'CANCEL') return twins.length > 0 ? 'conflict' : 'accepted';
    if (kind === 'TRADE' && isReleased(entry, remembered)) return 'duplicate';
    return twins.some((twin) => !twin.released) ? 'conflict' : 'accepted';
  }

  accept(name: string | undefined, entry: Entry, rules: Rules): void {
    // Amendments and trades meet under the floor and the windows from before this tick.
    if (name !== undefined) {
      const namesakes = this.#byName.get(name) ?? [];
      this.#relate(entry, namesakes, rules);
      this.#byName.set(name, namesakes.concat(entry));
    }
    if (entry.kind === 'TRADE' && entry.qty !== 0) {
      insertInOrder(this.#trades, entry);
      this.bars.change(entry, true);
    }
    this.clock.accept(entry.timeUs);
    if (rules === '0.1.0') this.clock.settle();
    if (--this.#untilPrune === 0) this.#prune();
  }

  /** Call once the tick is accepted. */
  acceptQuote(tick: OracleTick, rules: Rules): void {
    const { timeUs } = this.clock;
    const ownLatest = (): Quote | undefined =>
      this.#quotes.findLast((quote) => quote.source === (tick.source ?? '') && quote.timeUs <= timeUs);
    const quote = quoteOf(tick, ownLatest, rules);
    if (!quote) return;
    insertInOrder(this.#quotes, quote);
    this.#quoteSources.add(quote.source);
  }

  lastTrades(count: number): Entry[] {
    return lastUpTo(this.#trades, count, this.clock.timeUs);
  }

  /** The market at the clock, or projected to a later time. */
  book(asOfUs: number): Book {
    return bookAt(this.#quoted, this.#quoteRules, asOfUs, this.clock.timeUs);
  }

  /** Call once the tick and its quote are accepted. */
  prevailingAt(timeUs: number): Book | undefined {
    const rules = this.#quoteRules;
    return this.clock.timeUs - timeUs > rules.maxAgeUs ? undefined : bookAt(this.#quoted, rules, timeUs);
  }

  tradesFrom(startUs: number): Entry[] {
    return between(this.#trades, startUs, this.clock.timeUs);
  }

  quotesFrom(startUs: number): Quote[] {
    return between(this.#quotes, startUs, this.clock.timeUs);
  }

  get #quoted(): Quoted {
    return { quotes: this.#quotes, sources: this.#quoteSources };
  }

  #relate(entry: Entry, namesakes: readonly Entry[], rules: Rules): void {
    if (entry.kind === 'RELEASE') {
      for (const other of namesakes) if (other.timeUs <= entry.timeUs) other.released = true;
    } else if (entry.kind === 'TRADE') {
      for (const other of namesakes) {
        if (!other.waiting || other.released || !this.#remembers(other, entry)) continue;
        amend(entry, other);
        this.unmatched--;
      }
    } else if (entry.kind !== 'QUOTE') {
      entry.released = isReleased(entry, namesakes);
      if (entry.released) return;
      const oldestUs = rules === '0.1.0' ? this.#rememberedFromUs(entry) : this.clock.floorUs;
      const trade = this.#amendable(namesakes, oldestUs);
      if (trade) {
        if (trade.qty !== 0) this.bars.change(trade, false);
        return amend(trade, entry);
      }
      entry.waiting = true;
      this.unmatched++;
    }
  }

  /** Every time window lies within the horizon, so only the last N can hold a trade that is forgotten. */
  #amendable(namesakes: readonly Entry[], oldestUs: number): Entry | undefined {
    return namesakes
      .filter((other) => other.kind === 'TRADE' && !other.released)
      .filter((trade) => trade.timeUs >= oldestUs || this.lastTrades(this.#longestLast).includes(trade))
      .sort((a, b) => a.timeUs - b.timeUs)
      .at(-1);
  }

  #remembers(earlier: Entry, arrival: Entry): boolean {
    return earlier.timeUs >= this.#rememberedFromUs(arrival);
  }

  #rememberedFromUs(arrival: Entry): number {
    return Math.max(this.clock.floorUs, arrival.timeUs - this.clock.horizonUs);
  }

  /**
   * Saves memory only: no rule above relies on an entry being gone. It keeps what the windows would hold
   * if the clock stepped back as far as it can.
   */
  #prune(): void {
    const { floorUs, settledUs } = this.clock;
    const expired = this.#quotes.filter(({ timeUs }) => timeUs < floorUs);
    const pinned = new Set<Timed>([
      ...lastUpTo(this.#trades, this.#keptTrades, settledUs),
      ...lastOfEachSource(expired),
      ...lastOfEachSource(expired.filter((quote) => speaksOf(quote, 'bid'))),
      ...lastOfEachSource(expired.filter((quote) => speaksOf(quote, 'ask'))),
    ]);
    const matters = (entry: Timed): boolean => entry.timeUs >= floorUs || pinned.has(entry);
    this.#trades = this.#trades.filter(matters);
    this.#quotes = this.#quotes.filter(matters);
    for (const [name, entries] of this.#byName) {
      if (!entries.some(matters)) this.#byName.delete(name);
      else if (!entries.every(matters)) this.#byName.set(name, entries.filter(matters));
    }
    this.#untilPrune =
      FIRST_PRUNE_AT + ((this.#byName.size + this.#trades.length + this.#quotes.length) >> 2);
  }
}

function lastOfEachSource(quotes: readonly Quote[]): Iterable<Quote> {
  return new Map(quotes.map((quote) => [quote.source, quote])).values();
}

function isReleased(entry: Entry, namesakes: readonly Entry[]): boolean {
  return namesakes.some((other) => other.kind === 'RELEASE' && other.timeUs >= entry.timeUs);
}

function amend(trade: Entry, amendment: Entry): void {
  amendment.waiting = false;
  (trade.amendments ??= []).push(amendment);
}
