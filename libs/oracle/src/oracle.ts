import type { BarCause } from './bars';
import { Entry } from './entry';
import { namesQuote, scopeOf } from './fields';
import { Ledger, nameOf } from './ledger';
import type {
  Expected,
  Observed,
  OracleAlert,
  OracleBar,
  OracleEvent,
  OracleFeature,
  OracleSettings,
  OracleTick,
  OracleVerdict,
  Outcome,
  Rules,
} from './model';
import { RunningTotals } from './running-totals';
import { Sequence } from './sequence';
import { operandsOf, Snapshot } from './snapshot';
import { isSeq, isSymbol, isWellFormed } from './well-formed';

type Numbered = Pick<OracleTick, 'symbol' | 'source' | 'seq'> & { readonly event_time_us?: number };

interface SymbolState {
  readonly symbol: string;
  readonly ledger: Ledger;
  readonly sequences: Map<string, Sequence>;
  readonly totals: RunningTotals;
  readonly raised: Set<string>;
  /** By feature that was added after the symbol's first tick: its highest time then. */
  readonly addedUs: Map<string, number>;
  /** The tick that caused the symbol's last record, unless that was an idle refresh. */
  cause?: Entry;
}

/**
 * The product's rules, applied by brute force to plain objects, to judge the engine by.
 *
 * `push` takes about constant time. `features` walks every window, so a long audit calls it for a sample.
 * A remembered tick takes about 350 bytes. Symbols are independent: to audit in less memory, give each
 * partition an oracle of its own, one after another.
 */
export class Oracle {
  /** Accepted ticks with neither an id nor a sequence number. */
  unidentified = 0;
  #settings: OracleSettings;
  #features: ReadonlyMap<string, OracleFeature>;
  readonly #symbols = new Map<string, SymbolState>();
  #rules: Rules;
  #namesQuote: boolean;
  /** Symbols with ticks since the bars were last checked. */
  readonly #moved = new Set<SymbolState>();

  /** To audit an upgrade, start under the rules of `0.1.0`, push what that version read, and call `upgrade`. */
  constructor(settings: OracleSettings, rules: Rules = 'current') {
    this.#rules = rules;
    this.#settings = settings;
    this.#namesQuote = namesQuote(settings);
    this.#features = new Map(settings.features.map((feature) => [feature.name, feature]));
  }

  /** Cancels and corrections that waited for a trade and have not met one. */
  get unmatchedAmendments(): number {
    return [...this.#symbols.values()].reduce((sum, { ledger }) => sum + ledger.unmatched, 0);
  }

  /**
   * Judges the next tick. Pass the features under audit as `observed` to have alerts follow those: a value
   * within rounding of a threshold may rightly fall on either side, and nothing has to be recomputed.
   */
  push(tick: OracleTick, nowUs = Infinity, observed?: Observed): Outcome {
    if (!isWellFormed(tick, this.#settings)) return notAccepted('invalid');
    const arrivalUs = Math.min(nowUs, tick.arrival_time_us ?? Infinity);
    if (tick.event_time_us > arrivalUs + this.#settings.maxFutureUs) return notAccepted('future');

    const state = this.#stateOf(tick.symbol);
    const name = nameOf(tick);
    const derivedQty = state.totals.qtyOf(tick);
    const entry = new Entry(tick, this.#settings, derivedQty);
    const verdict = state.ledger.judge(name, entry);
    if (verdict !== 'accepted') return notAccepted(verdict);

    state.ledger.accept(name, entry, this.#rules);
    state.ledger.acceptQuote(tick, this.#rules);
    if (this.#namesQuote) entry.prevailing = state.ledger.prevailingAt(entry.timeUs);
    state.cause = entry;
    this.#moved.add(state);
    state.totals.accept(tick, state.ledger.clock.timeUs);
    if (name === undefined) this.unidentified++;
    const events = [...this.#track(state, tick, verdict), ...dueGaps(state)];
    for (const alert of this.#settings.alerts) events.push(...this.#watch(state, alert, observed));
    return { verdict, asOfUs: state.ledger.clock.timeUs, events, derivedQty };
  }

  /**
   * Goes on under the current rules. Each symbol counts as if its four latest-timed and its four
   * last-accepted ticks were all timed at its clock, so what was too old stays so.
   */
  upgrade(): void {
    this.#rules = 'current';
  }

  /**
   * Goes on under another horizon and other features. No time window may be longer than the shortest horizon so far.
   * The other settings stay as they are.
   */
  configure(settings: OracleSettings): void {
    const { horizonUs, features } = settings;
    for (const { ledger, addedUs } of this.#symbols.values()) {
      ledger.configure(settings);
      for (const { name } of features)
        if (!this.#features.has(name)) addedUs.set(name, ledger.clock.highestUs);
    }
    this.#settings = { ...this.#settings, horizonUs, features };
    this.#namesQuote ||= namesQuote(this.#settings);
    this.#features = new Map(features.map((feature) => [feature.name, feature]));
  }

  /** Takes an idle refresh, and returns the alerts that it raises and clears. */
  refresh(symbol: string, asOfUs: number, observed?: Observed): OracleEvent[] {
    const state = this.#stateOf(symbol);
    state.cause = undefined;
    return this.#settings.alerts.flatMap((alert) => this.#watch(state, alert, observed, asOfUs));
  }

  /** Takes a record that the input settings skip. */
  skip(tick: Numbered): Outcome {
    if (!isSymbol(tick.symbol) || !isSeq(tick.seq)) return notAccepted('skipped');
    const state = this.#stateOf(tick.symbol);
    const events = this.#track(state, tick, 'skipped');
    return {
      ...notAccepted('skipped'),
      events: this.#rules === '0.1.0' ? events : [...events, ...dueGaps(state)],
    };
  }

  /** A symbol's features in the order of the settings, at its clock or projected to a later time. */
  features(symbol: string, asOfUs?: number): Expected[] {
    const state = this.#stateOf(symbol);
    const snapshot = this.#snapshot(state, asOfUs ?? state.ledger.clock.timeUs);
    const mayBeNull = (feature?: OracleFeature): boolean =>
      feature !== undefined &&
      (snapshot.startOf(feature) <= (state.addedUs.get(feature.name) ?? NaN) ||
        operandsOf(feature).some((name) => mayBeNull(this.#features.get(name))));
    return this.#settings.features.map((feature) => ({
      name: feature.name,
      ...snapshot.estimate(feature.name),
      ...(state.addedUs.size > 0 && mayBeNull(feature) && { mayBeNull: true }),
    }));
  }

  /** Call once the tick is accepted. Names the first of these fields that its features record carries wrongly. */
  compareCarried(
    tick: OracleTick,
    names: readonly string[],
    record: Readonly<Record<string, unknown>>,
  ): string | undefined {
    const scope = scopeOf(this.#stateOf(tick.symbol).cause as Entry);
    for (const name of names) {
      const value = name === 'seq' ? (tick.seq ?? null) : scope(name);
      if (record[name] !== value)
        return `the carried ${name} is ${JSON.stringify(record[name])}, but recomputing gives ${JSON.stringify(value)}`;
    }
    return undefined;
  }

  /**
   * Takes the bars that were written since the last call, in their order, once the ticks that caused them have been
   * pushed. Names the first that is wrong, early, missing or out of date, or returns undefined.
   */
  compareBars(written: readonly OracleBar[], cause: BarCause = 'tick'): string | undefined {
    for (const bar of written) {
      const state = this.#stateOf(bar.symbol);
      this.#moved.add(state);
      const fault = state.ledger.bars.take(bar, cause);
      if (fault) return fault;
    }
    for (const { symbol, ledger } of cause === 'end' ? this.#symbols.values() : this.#moved) {
      const fault = ledger.bars.check(symbol, cause);
      if (fault) return fault;
    }
    this.#moved.clear();
    return undefined;
  }

  /** Reports the gaps that are still open, as the end of a file does. */
  finish(): OracleEvent[] {
    return [...this.#symbols.values()].flatMap(({ sequences }) =>
      [...sequences.values()].flatMap((sequence) => sequence.reportAll()),
    );
  }

  #stateOf(symbol: string): SymbolState {
    let state = this.#symbols.get(symbol);
    if (!state) {
      state = {
        symbol,
        ledger: new Ledger(this.#settings),
        sequences: new Map(),
        totals: new RunningTotals(),
        raised: new Set(),
        addedUs: new Map(),
      };
      this.#symbols.set(symbol, state);
    }
    return state;
  }

  #snapshot({ ledger, cause }: SymbolState, asOfUs: number): Snapshot {
    const tick = cause && asOfUs === ledger.clock.timeUs ? scopeOf(cause) : () => null;
    return new Snapshot(ledger, this.#features, asOfUs, tick);
  }

  #track(
    { symbol, ledger, sequences }: SymbolState,
    { source = '', seq, event_time_us: timeUs = NaN }: Numbered,
    verdict: 'accepted' | 'skipped',
  ): OracleEvent[] {
    if (seq === undefined) return [];
    const sequence = sequences.get(source) ?? new Sequence(symbol, source, ledger.clock, this.#settings);
    sequences.set(source, sequence);
    return sequence.see(seq, timeUs, verdict, this.#rules);
  }

  #watch(state: SymbolState, alert: OracleAlert, observed?: Observed, idleUs?: number): OracleEvent[] {
    const { symbol, ledger, raised } = state;
    const asOfUs = idleUs ?? ledger.clock.timeUs;
    const index = this.#settings.features.findIndex(({ name }) => name === alert.feature);
    const value = observed
      ? (observed(alert.feature, index) ?? NaN)
      : (this.#snapshot(state, asOfUs).estimate(alert.feature).value ?? NaN);
    const wasRaised = raised.has(alert.name);
    const level = (wasRaised ? alert.clear : undefined) ?? alert.above ?? alert.below ?? NaN;
    const isBeyond = alert.above === undefined ? value < level : value > level;
    if (isBeyond === wasRaised) return [];
    if (Number.isNaN(value) && this.#snapshot(state, asOfUs).lacksField(alert.feature)) return [];

    if (isBeyond) raised.add(alert.name);
    else raised.delete(alert.name);
    const type = isBeyond ? 'alert_raised' : 'alert_cleared';
    return [
      {
        type,
        symbol,
        as_of_us: asOfUs,
        alert: alert.name,
        value: Number.isNaN(value) ? null : value,
        cause: idleUs === undefined ? 'tick' : 'idle',
      },
    ];
  }
}

function dueGaps({ sequences }: SymbolState): OracleEvent[] {
  return [...sequences.values()].flatMap((sequence) => sequence.reportDue());
}

function notAccepted(verdict: OracleVerdict): Outcome {
  return { verdict, asOfUs: NaN, events: [] };
}
