import type { Parts } from './parts';
import { Cell } from './symbols/cells';
import type { SymbolState } from './symbols/symbol-state';
import { project, wantProjection } from './windows/projection';

/** A symbol's features as of its clock or any later time, without changing its state. */
export class Projector {
  readonly #parts: Parts;
  readonly #cells: Float64Array;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#cells = new Float64Array(parts.plan.cells);
  }

  want(state: SymbolState, asOfUs: number): void {
    for (const log of state.logs) wantProjection(log, asOfUs);
  }

  /** What `want` asked for has been loaded. Returns the next time at which a value may change, or Infinity. */
  evaluate(state: SymbolState, asOfUs: number, out: Float64Array, outAt: number): number {
    const { evaluator } = this.#parts;
    const cells = this.#cells;
    cells.set(state.cells);
    cells[Cell.Clock] = asOfUs;
    const changesUs = state.logs.map((log) => project(log, asOfUs, cells));
    evaluator.evaluate(state.masked(cells, cells), out, outAt);
    return Math.min(evaluator.nextWarmUpUs(cells), ...changesUs);
  }
}
