import { Entry } from './entry';
import { Ledger, nameOf } from './ledger';
import type {
  Expected,
  Observed,
  OracleAlert,
  OracleEvent,
  OracleFeature,
  OracleSettings,
  OracleTick,
  OracleVerdict,
  Outcome,
  Rules,
} from './model';
import { Sequence } from './sequence';
import { Snapshot } from './snapshot';
import { isSeq, isSymbol, isWellFormed } from './well-formed';

type Numbered = Pick<OracleTick, 'symbol' | 'source' | 'seq'> & { readonly event_time_us?: number };

interface SymbolState {
  readonly symbol: string;
  readonly ledger: Ledger;
  readonly sequences: Map<string, Sequence>;
  readonly raised: Set<string>;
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
  readonly #settings: OracleSettings;
  readonly #features: ReadonlyMap<string, OracleFeature>;
  readonly #symbols = new Map<string, SymbolState>();
  #rules: Rules;

  /** To audit an upgrade, start under the rules of `0.1.0`, push what that version read, and call `upgrade`. */
  constructor(settings: OracleSettings, rules: Rules = 'current') {
    this.#rules = rules;
    this.#settings = settings;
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
    if (!isWellFormed(tick)) return notAccepted('invalid');
    const arrivalUs = Math.min(nowUs, tick.arrival_time_us ?? Infinity);
    if (tick.event_time_us > arrivalUs + this.#settings.maxFutureUs) return notAccepted('future');

    const state = this.#stateOf(tick.symbol);
    const name = nameOf(tick);
    const entry = new Entry(tick);
    const verdict = state.ledger.judge(name, entry);
    if (verdict !== 'accepted') return notAccepted(verdict);

    state.ledger.accept(name, entry, this.#rules);
    if (name === undefined) this.unidentified++;
    const events = this.#track(state, tick, verdict).concat(
      ...[...state.sequences.values()].map((sequence) => sequence.reportDue()),
    );
    for (const alert of this.#settings.alerts) events.push(...this.#watch(state, alert, observed));
    return { verdict, asOfUs: state.ledger.clock.timeUs, events };
  }

  /**
   * Goes on under the current rules. Each symbol counts as if its four latest-timed and its four
   * last-accepted ticks were all timed at its clock, so what was too old stays so.
   */
  upgrade(): void {
    this.#rules = 'current';
  }

  /** Takes a record that the input settings skip. */
  skip(tick: Numbered): Outcome {
    if (!isSymbol(tick.symbol) || !isSeq(tick.seq)) return notAccepted('skipped');
    return { ...notAccepted('skipped'), events: this.#track(this.#stateOf(tick.symbol), tick, 'skipped') };
  }

  /** A symbol's features in the order of the settings, at its clock or projected to a later time. */
  features(symbol: string, asOfUs?: number): Expected[] {
    const { ledger } = this.#stateOf(symbol);
    const snapshot = new Snapshot(ledger, this.#features, asOfUs ?? ledger.clock.timeUs);
    return this.#settings.features.map(({ name }) => ({ name, ...snapshot.estimate(name) }));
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
      state = { symbol, ledger: new Ledger(this.#settings), sequences: new Map(), raised: new Set() };
      this.#symbols.set(symbol, state);
    }
    return state;
  }

  #track(
    { symbol, ledger, sequences }: SymbolState,
    { source = '', seq, event_time_us: timeUs = NaN }: Numbered,
    verdict: 'accepted' | 'skipped',
  ): OracleEvent[] {
    if (seq === undefined) return [];
    const sequence = sequences.get(source) ?? new Sequence(symbol, source, ledger.clock, this.#settings);
    sequences.set(source, sequence);
    return sequence.see(seq, timeUs, verdict);
  }

  #watch({ symbol, ledger, raised }: SymbolState, alert: OracleAlert, observed?: Observed): OracleEvent[] {
    const index = this.#settings.features.findIndex(({ name }) => name === alert.feature);
    const value = observed
      ? (observed(alert.feature, index) ?? NaN)
      : (new Snapshot(ledger, this.#features, ledger.clock.timeUs).estimate(alert.feature).value ?? NaN);
    const wasRaised = raised.has(alert.name);
    const level = (wasRaised ? alert.clear : undefined) ?? alert.above ?? alert.below ?? NaN;
    const isBeyond = alert.above === undefined ? value < level : value > level;
    if (isBeyond === wasRaised) return [];

    if (isBeyond) raised.add(alert.name);
    else raised.delete(alert.name);
    const type = isBeyond ? 'alert_raised' : 'alert_cleared';
    return [
      {
        type,
        symbol,
        as_of_us: ledger.clock.timeUs,
        alert: alert.name,
        value: Number.isNaN(value) ? null : value,
      },
    ];
  }
}

function notAccepted(verdict: OracleVerdict): Outcome {
  return { verdict, asOfUs: NaN, events: [] };
}
