import type { SieveEvent } from '../results';
import type { EngineSettings } from '../settings';
import { Cell } from '../symbols/cells';
import { Fact, FACTS, type Directory } from '../symbols/directory';
import type { SymbolState } from '../symbols/symbol-state';

/** The moment at which sequence numbers are judged. Reused. */
export class Moment {
  symbol = '';
  clockUs = NaN;
  wallUs = NaN;
  /** Gaps skipped before this are forgotten. */
  floorUs = NaN;
  events: SieveEvent[] = [];

  constructor(readonly settings: EngineSettings) {}

  /** A symbol with only skipped records has no clock yet. */
  get asOfUs(): number {
    return Math.max(0, this.clockUs);
  }

  of({ symbol, name, cells }: SymbolState, { facts }: Directory): this {
    this.symbol = name;
    this.clockUs = cells[Cell.Clock];
    this.floorUs = facts[symbol * FACTS + Fact.IdFloor];
    return this;
  }
}
