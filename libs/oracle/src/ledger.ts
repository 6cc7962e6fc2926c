import type { Entry } from './entry';
import type { OracleSettings, OracleTick, OracleVerdict } from './model';

const FIRST_PRUNE_AT = 64;

/** The name that all kinds of tick with one id share, or undefined for a tick that nothing identifies. */
export function nameOf(tick: OracleTick): string | undefined {
  const source = tick.source ?? '';
  const id = tick.dedup_key || tick.event_id;
  if (id) return [source.length, ':', source, id].join('');
  return tick.seq === undefined ? undefined : ['#', tick.seq, tick.event_time_us, source].join(' ');
}

/** Puts an entry after all that are not later, which is the order of event time and then arrival. */
function insertInOrder(entries: Entry[], entry: Entry): void {
  let low = 0;
  for (let high = entries.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (entries[middle].timeUs <= entry.timeUs) low = middle + 1;
    else high = middle;
  }
  if (low === entries.length) entries.push(entry);
  else entries.splice(low, 0, entry);
}

/** One symbol's accepted ticks: by name for verdicts and amendments, and in order for features. */
export class Ledger {
  clockUs = -Infinity;
  firstUs = NaN;
  /** Amendments that waited for a trade and have not met one. */
  unmatched = 0;
  trades: Entry[] = [];
  quotes: Entry[] = [];
  readonly #byName = new Map<string, Entry[]>();
  readonly #horizonUs: number;
  readonly #longestLast: number;
  #untilPrune = FIRST_PRUNE_AT;

  constructor(settings: OracleSettings) {
    this.#horizonUs = settings.horizonUs;
    this.#longestLast = Math.max(0, ...settings.features.map(({ last }) => last ?? 0));
  }

  judge(name: string | undefined, entry: Entry): OracleVerdict {
    const { kind, timeUs } = entry;
    if (timeUs < this.clockUs - this.#horizonUs) return 'too_old';
    const namesakes = name === undefined ? undefined : this.#byName.get(name);
    if (namesakes === undefined) return 'accepted';

    const oldestUs = Math.max(this.clockUs, timeUs) - this.#horizonUs;
    const remembered = namesakes.filter((other) => other.timeUs >= oldestUs);
    const timeCounts = kind === 'CORRECT' || kind === 'RELEASE';
    const twins = remembered.filter(
      (other) => other.kind === kind && (!timeCounts || other.timeUs === timeUs),
    );
    if (twins.some((twin) => twin.sameContent(entry))) return 'duplicate';
    if (kind !== 'TRADE' && kind !== 'CANCEL') return twins.length > 0 ? 'conflict' : 'accepted';
    if (kind === 'TRADE' && isReleased(entry, remembered)) return 'duplicate';
    return twins.some((twin) => !twin.released) ? 'conflict' : 'accepted';
  }

  accept(name: string | undefined, entry: Entry): void {
    if (Number.isNaN(this.firstUs)) this.firstUs = entry.timeUs;
    this.clockUs = Math.max(this.clockUs, entry.timeUs);
    if (entry.kind === 'QUOTE') insertInOrder(this.quotes, entry);
    if (entry.kind === 'TRADE' && entry.qty !== 0) insertInOrder(this.trades, entry);
    if (name !== undefined) {
      const namesakes = this.#byName.get(name) ?? [];
      this.#relate(entry, namesakes);
      this.#byName.set(name, namesakes.concat(entry));
    }
    if (--this.#untilPrune === 0) this.#prune();
  }

  lastTrades(count: number): Entry[] {
    return this.trades.slice(Math.max(0, this.trades.length - count));
  }

  #relate(entry: Entry, namesakes: readonly Entry[]): void {
    if (entry.kind === 'RELEASE') {
      for (const other of namesakes) if (other.timeUs <= entry.timeUs) other.released = true;
    } else if (entry.kind === 'TRADE') {
      for (const other of namesakes) {
        if (!other.waiting || other.released || !this.#remembers(other)) continue;
        amend(entry, other);
        this.unmatched--;
      }
    } else if (entry.kind !== 'QUOTE') {
      entry.released = isReleased(entry, namesakes);
      if (entry.released) return;
      const trade = this.#amendable(namesakes);
      if (trade) return amend(trade, entry);
      entry.waiting = true;
      this.unmatched++;
    }
  }

  /** Every time window lies within the horizon, so only the last N can hold a trade that is forgotten. */
  #amendable(namesakes: readonly Entry[]): Entry | undefined {
    return namesakes
      .filter((other) => other.kind === 'TRADE' && !other.released)
      .filter((trade) => this.#remembers(trade) || this.lastTrades(this.#longestLast).includes(trade))
      .sort((a, b) => a.timeUs - b.timeUs)
      .at(-1);
  }

  #remembers(entry: Entry): boolean {
    return entry.timeUs >= this.clockUs - this.#horizonUs;
  }

  /** Saves memory only: no rule above relies on an entry being gone. */
  #prune(): void {
    const pinned = new Set([...this.lastTrades(this.#longestLast), ...this.quotes.slice(-1)]);
    const matters = (entry: Entry): boolean => this.#remembers(entry) || pinned.has(entry);
    this.trades = this.trades.filter(matters);
    this.quotes = this.quotes.filter(matters);
    for (const [name, entries] of this.#byName) {
      if (!entries.some(matters)) this.#byName.delete(name);
      else if (!entries.every(matters)) this.#byName.set(name, entries.filter(matters));
    }
    this.#untilPrune = FIRST_PRUNE_AT + ((this.#byName.size + this.trades.length + this.quotes.length) >> 2);
  }
}

function isReleased(entry: Entry, namesakes: readonly Entry[]): boolean {
  return namesakes.some((other) => other.kind === 'RELEASE' && other.timeUs >= entry.timeUs);
}

function amend(trade: Entry, amendment: Entry): void {
  amendment.waiting = false;
  (trade.amendments ??= []).push(amendment);
}
