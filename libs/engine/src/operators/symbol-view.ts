import type { Work } from '../work';
import type { Clocks } from './clocks';
import type { Quotes } from './quotes';
import { Run } from './run';
import type { TickValues } from './tick-values';
import type { Windows } from './windows';

/** Looks at a symbol between its ticks, for a query or a sweep. It changes nothing. */
export class SymbolView {
  readonly #run = new Run(1);
  readonly #clocks: Clocks;
  readonly #quotes: Quotes;
  readonly #windows: Windows;
  readonly #tickValues: TickValues;

  constructor(clocks: Clocks, quotes: Quotes, windows: Windows, tickValues: TickValues) {
    this.#clocks = clocks;
    this.#quotes = quotes;
    this.#windows = windows;
    this.#tickValues = tickValues;
  }

  /** A run whose one step shows the symbol as it stands. It is valid until the next call. */
  of(at: number): Run {
    const run = this.#run;
    run.symbols[0] = at;
    this.#clocks.show(run, 0);
    return run;
  }

  /** Writes the symbol's features as of its clock or later. Returns the next time at which one may change. */
  *features(at: number, asOfUs: number, out: Float64Array, outAt: number): Work<number> {
    const run = this.of(at);
    this.#quotes.show(run, 0, Float64Array.of(asOfUs));
    const { staleUs } = this.#quotes;
    return Math.min(staleUs, yield* this.#windows.project(run, 0, asOfUs, out, outAt));
  }

  /** Writes the features of the symbol's last tick. */
  *afterTick(at: number, out: Float64Array, outAt: number): Work<void> {
    yield* this.features(at, this.#clocks.clockUs(at), out, outAt);
    this.#tickValues.show(at, out, outAt);
  }
}
