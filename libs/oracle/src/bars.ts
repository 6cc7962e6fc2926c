import { compareFeatures } from './compare';
import type { Entry } from './entry';
import { passing, standingOf } from './fields';
import { OF_TRADES } from './functions';
import type { Ledger } from './ledger';
import type { Expected, OracleBar, OracleBarSpec } from './model';

const VALUES = ['count', 'open', 'high', 'low', 'close', 'volume', 'notional', 'vwap'] as const;

/** Why bars were written: by ticks alone, by the wall clock too, or because the input has ended. */
export type BarCause = 'tick' | 'idle' | 'end';

interface Period {
  readonly spec: OracleBarSpec;
  readonly startUs: number;
  /** In order of arrival. */
  readonly trades: Entry[];
  /** Trades and amendments so far. Each can account for one revision. */
  changes: number;
  /** What the bar was before amendments from beyond the horizon, which need not revise it. */
  excused: Expected[][];
  written?: OracleBar;
}

/** One symbol's trades by bar, against which the bars that were written are judged. */
export class BarLedger {
  readonly #specs: readonly OracleBarSpec[];
  readonly #ledger: Ledger;
  readonly #periods = new Map<string, Period>();
  /** The bars that have changed or been written since they were last found right. */
  readonly #unchecked = new Set<Period>();

  constructor(specs: readonly OracleBarSpec[], ledger: Ledger) {
    this.#specs = specs;
    this.#ledger = ledger;
  }

  /** Call for a new trade, and before one is amended. */
  change(trade: Entry, isNew: boolean): void {
    for (const spec of this.#specs) {
      const startUs = trade.timeUs - (trade.timeUs % spec.everyUs);
      const key = `${startUs} ${spec.name}`;
      const period = this.#periods.get(key) ?? { spec, startUs, trades: [], changes: 0, excused: [] };
      this.#periods.set(key, period);
      if (isNew) period.trades.push(trade);
      period.changes++;
      if (trade.timeUs >= this.#ledger.clock.floorUs) period.excused = [];
      else period.excused.push(recompute(period));
      this.#unchecked.add(period);
    }
  }

  /** Takes a bar that was written, and says what is wrong with its time or its revision. */
  take(bar: OracleBar, cause: BarCause): string | undefined {
    const period = this.#periods.get(`${bar.start_us} ${bar.bar}`);
    if (!period) return `${titleOf(bar)} should not be there`;
    const { spec, written, changes } = period;
    const revision = (written?.revision ?? -1) + 1;
    period.written = bar;
    this.#unchecked.add(period);
    if (bar.end_us !== bar.start_us + spec.everyUs) return `${titleOf(bar)} ends at ${bar.end_us}`;
    if (bar.revision !== revision) return `${titleOf(bar)} has revision ${bar.revision}, not ${revision}`;
    if (revision >= changes) return `${titleOf(bar)} was written again with no change`;
    if (revision === 0 && bar.count === 0) return `${titleOf(bar)} was first written with no trades`;
    const isEarly = this.#ledger.clock.highestUs < bar.end_us + spec.graceUs;
    return revision === 0 && cause === 'tick' && isEarly ? `${titleOf(bar)} was written early` : undefined;
  }

  /** Every bar that is due must have been written as it now stands. */
  check(symbol: string, cause: BarCause): string | undefined {
    for (const period of this.#unchecked) {
      const { spec, startUs, written } = period;
      if (cause !== 'end' && this.#ledger.clock.timeUs <= startUs + spec.everyUs + spec.graceUs) continue;
      const faults = [recompute(period), ...period.excused].map((expected) => {
        if (written) return compareFeatures(expected, (_, index) => written[VALUES[index]]);
        return expected[0].value === 0 ? undefined : 'it was not written';
      });
      if (faults.every(Boolean))
        return `${titleOf({ symbol, bar: spec.name, start_us: startUs })}: ${faults[0]}`;
      this.#unchecked.delete(period);
    }
    this.#prune();
    return undefined;
  }

  /** Pruning only saves memory. No rule depends on it. */
  #prune(): void {
    for (const [key, period] of this.#periods) {
      if (this.#unchecked.has(period) || period.startUs + period.spec.everyUs > this.#ledger.oldestUs) return;
      this.#periods.delete(key);
    }
  }
}

function titleOf({ symbol, bar, start_us }: Pick<OracleBar, 'symbol' | 'bar' | 'start_us'>): string {
  return `the bar ${bar} of ${symbol} from ${start_us}`;
}

function recompute({ spec, trades }: Period): Expected[] {
  const inOrder = standingOf(trades.toSorted((a, b) => a.timeUs - b.timeUs));
  const counted = passing(inOrder, spec.where).map(({ trade }) => trade);
  return VALUES.map((name) => ({ name, ...OF_TRADES[name](counted) }));
}
