import type { OracleEvent, OracleSettings } from './model';

interface Missing {
  readonly from: number;
  readonly to: number;
  /** The symbol's clock when the numbers were skipped. */
  sinceUs: number;
}

/** The sequence numbers of one symbol from one source. Each method returns the events that it causes. */
export class Sequence {
  readonly #symbol: string;
  readonly #source: string;
  readonly #settings: OracleSettings;
  #highest: number | undefined;
  /** Undefined until an accepted tick has been the highest. */
  #highestUs: number | undefined;
  #resetUs = -Infinity;
  #open: Missing[] = [];
  #reported: Missing[] = [];

  constructor(symbol: string, source: string, settings: OracleSettings) {
    this.#symbol = symbol;
    this.#source = source;
    this.#settings = settings;
  }

  /** A skipped record can fill or open a gap, but not reset. Its time may be NaN. */
  see(seq: number, timeUs: number, verdict: 'accepted' | 'skipped', clockUs: number): OracleEvent[] {
    if (timeUs < this.#resetUs) return [];
    if (this.#highest === undefined || seq > this.#highest) {
      const from = (this.#highest ?? seq) + 1;
      if (seq > from) this.#open.push({ from, to: seq - 1, sinceUs: clockUs });
      this.#highest = seq;
      if (verdict === 'accepted') this.#highestUs = timeUs;
      return [];
    }
    if (takeOut(this.#open, seq)) return [];
    this.#forget(clockUs);
    if (takeOut(this.#reported, seq)) return [{ type: 'gap_filled', ...this.#origin(clockUs), seq }];
    if (seq === this.#highest || verdict === 'skipped' || this.#highestUs === undefined) return [];
    if (timeUs < this.#highestUs + this.#settings.graceUs) return [];

    const gaps = this.reportAll(clockUs);
    this.#reported = [];
    this.#highest = seq;
    this.#highestUs = this.#resetUs = timeUs;
    return [...gaps, { type: 'sequence_reset', ...this.#origin(clockUs), seq }];
  }

  reportDue(clockUs: number): OracleEvent[] {
    const { graceUs, sequenceWindow } = this.#settings;
    // Numbers skipped before the symbol had a clock wait from its first tick.
    for (const gap of this.#open) if (gap.sinceUs === -Infinity) gap.sinceUs = clockUs;
    return this.#report(
      clockUs,
      ({ to, sinceUs }) => clockUs > sinceUs + graceUs || (this.#highest ?? 0) - to >= sequenceWindow,
    );
  }

  reportAll(clockUs: number): OracleEvent[] {
    return this.#report(clockUs, () => true);
  }

  #report(clockUs: number, isDue: (gap: Missing) => boolean): OracleEvent[] {
    if (!this.#open.some(isDue)) return [];
    const due = this.#open.filter(isDue);
    this.#open = this.#open.filter((gap) => !isDue(gap));
    for (const gap of due) this.#reported.push(gap);
    this.#forget(clockUs);
    return due.map(({ from, to }) => ({ type: 'gap', ...this.#origin(clockUs), from_seq: from, to_seq: to }));
  }

  /** Gaps are reported oldest first, so the forgotten ones are at the front. */
  #forget(clockUs: number): void {
    const kept = this.#reported.findIndex(({ sinceUs }) => clockUs <= sinceUs + this.#settings.horizonUs);
    this.#reported.splice(0, kept < 0 ? Infinity : kept);
  }

  #origin(clockUs: number): { symbol: string; as_of_us: number; source: string } {
    return { symbol: this.#symbol, as_of_us: Math.max(0, clockUs), source: this.#source };
  }
}

function takeOut(gaps: Missing[], seq: number): boolean {
  const at = gaps.findLastIndex(({ from, to }) => from <= seq && seq <= to);
  if (at < 0) return false;
  const sides = [
    { ...gaps[at], to: seq - 1 },
    { ...gaps[at], from: seq + 1 },
  ];
  gaps.splice(at, 1, ...sides.filter(({ from, to }) => from <= to));
  return true;
}
