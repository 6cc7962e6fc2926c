import type { SymbolFeatures } from '../../answers';
import { History, OUTAGE_MS } from './history';

export interface FeatureSample {
  readonly features: SymbolFeatures['features'];
  /** Whether a tick has come since the sample before. */
  readonly traded: boolean;
}

/** One symbol's records as the page saw them. A record that is seen again adds no point, so silence is not drawn as a line. */
export class SymbolHistory extends History<FeatureSample> {
  readonly symbol: string;
  latest: { readonly answer: SymbolFeatures; readonly atMs: number } | undefined;

  constructor(symbol: string) {
    super();
    this.symbol = symbol;
  }

  /** `silentMs` is the time since the symbol's last tick, where that is known. */
  note(nowMs: number, answer: SymbolFeatures, silentMs: number | undefined): void {
    const before = this.latest?.answer;
    const ticked =
      answer.last_tick_at_ms !== before?.last_tick_at_ms || answer.last_tick_us !== before.last_tick_us;
    const traded = ticked && !isQuiet(silentMs);
    if (ticked || answer.as_of_us !== before.as_of_us) this.add(nowMs, { features: answer.features, traded });
    this.latest = { answer, atMs: nowMs };
  }
}

export function isQuiet(silentMs: number | undefined): boolean {
  return silentMs === undefined || silentMs > OUTAGE_MS;
}
