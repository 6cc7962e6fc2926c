import type { Clock } from './clock';
import type { OracleEvent, OracleSettings, Rules } from './model';

interface Missing {
  readonly from: number;
  readonly to: number;
  /** The symbol's clock after the tick that skipped the numbers. */
  sinceUs: number;
}

/** The sequence numbers of one symbol from one source. Each method returns the events that it causes. */
export class Sequence {
  readonly #symbol: string;
  readonly #source: string;
  readonly #clock: Clock;
  readonly #settings: OracleSettings;
  #highest: number | undefined;
  /** Undefined until an accepted tick has been the highest. */
  #highestUs: number | undefined;
  #resetUs = -Infinity;
  /** The highest number of the series before the last reset. */
  #former: number | undefined;
  #open: Missing[] = [];
  #reported: Missing[] = [];

  constructor(symbol: string, source: string, clock: Clock, settings: OracleSettings) {
    this.#symbol = symbol;
    this.#source = source;
    this.#clock = clock;
    this.#settings = settings;
  }

  /** A skipped record can do all but start a new series. Its time may be NaN. */
  see(seq: number, timeUs: number, verdict: 'accepted' | 'skipped', rules: Rules): OracleEvent[] {
    const { sequenceWindow } = this.#settings;
    const clockUs = this.#clock.timeUs;
    if (timeUs < this.#resetUs && this.#resetUs <= clockUs) return [];
    if (this.#highest === undefined || seq > this.#highest) {
      const aboveFormer = seq - (this.#former ?? NaN);
      const resumes =
        seq - (this.#highest ?? NaN) > sequenceWindow && aboveFormer >= 1 && aboveFormer <= sequenceWindow;
      const from = ((resumes ? this.#former : this.#highest) ?? seq) + 1;
      const events = resumes
        ? this.#reset(seq, verdict === 'accepted' ? timeUs : this.#resetUs, undefined)
        : [];
      if (seq > from) this.#open.push({ from, to: seq - 1, sinceUs: clockUs });
      this.#highest = seq;
      if (verdict === 'accepted') this.#highestUs = timeUs;
      return events;
    }
    if (takeOut(this.#open, seq)) return [];
    this.#dateGaps();
    // A tick that steps the clock back does not bring back a forgotten gap for itself, only for those after it.
    const highestClockUs = verdict === 'accepted' ? Math.max(clockUs, this.#clock.previousUs) : clockUs;
    if (
      takeOut(
        this.#reported,
        seq,
        Math.max(this.#clock.lastingFloorUs, highestClockUs - this.#clock.horizonUs),
      )
    )
      return [{ type: 'gap_filled', ...this.#origin(), seq }];
    if (seq === this.#highest || verdict === 'skipped' || this.#highestUs === undefined) return [];
    if (timeUs < this.#highestUs + this.#settings.graceUs) return [];

    // A series that never got as far as the window was itself no more than a stray.
    const former =
      this.#highest < sequenceWindow ? Math.max(this.#highest, this.#former ?? 0) : this.#highest;
    this.#highestUs = timeUs;
    return this.#reset(seq, timeUs, rules === '0.1.0' ? undefined : former);
  }

  #reset(seq: number, timeUs: number, former: number | undefined): OracleEvent[] {
    const gaps = this.reportAll();
    this.#reported = [];
    this.#highest = seq;
    this.#former = former;
    this.#resetUs = timeUs;
    return [...gaps, { type: 'sequence_reset', ...this.#origin(), seq }];
  }

  reportDue(): OracleEvent[] {
    const clockUs = this.#clock.timeUs;
    const { graceUs, sequenceWindow } = this.#settings;
    this.#dateGaps();
    return this.#report(
      ({ to, sinceUs }) => clockUs > sinceUs + graceUs || (this.#highest ?? 0) - to >= sequenceWindow,
    );
  }

  reportAll(): OracleEvent[] {
    return this.#report(() => true);
  }

  /** Numbers skipped before the symbol had a clock count as skipped at its first tick. */
  #dateGaps(): void {
    for (const gaps of [this.#open, this.#reported])
      for (const gap of gaps) if (gap.sinceUs === -Infinity) gap.sinceUs = this.#clock.timeUs;
  }

  #report(isDue: (gap: Missing) => boolean): OracleEvent[] {
    if (!this.#open.some(isDue)) return [];
    const due = this.#open.filter(isDue);
    this.#open = this.#open.filter((gap) => !isDue(gap));
    for (const gap of due) this.#reported.push(gap);
    this.#prune();
    return due.map(({ from, to }) => ({ type: 'gap', ...this.#origin(), from_seq: from, to_seq: to }));
  }

  /** Saves memory only: a gap from before the floor stays forgotten, however far the clock steps back. */
  #prune(): void {
    const kept = this.#reported.findIndex(({ sinceUs }) => sinceUs >= this.#clock.lastingFloorUs);
    this.#reported.splice(0, kept < 0 ? Infinity : kept);
  }

  #origin(): { symbol: string; as_of_us: number; source: string } {
    return { symbol: this.#symbol, as_of_us: Math.max(0, this.#clock.timeUs), source: this.#source };
  }
}

/** Removes the number from its gap, unless that was skipped before `oldestUs`. */
function takeOut(gaps: Missing[], seq: number, oldestUs = -Infinity): boolean {
  const at = gaps.findLastIndex(({ from, to }) => from <= seq && seq <= to);
  if (at < 0 || gaps[at].sinceUs < oldestUs) return false;
  const sides = [
    { ...gaps[at], to: seq - 1 },
    { ...gaps[at], from: seq + 1 },
  ];
  gaps.splice(at, 1, ...sides.filter(({ from, to }) => from <= to));
  return true;
}
