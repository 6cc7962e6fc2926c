import { withSkippedUs, type SieveEvent } from '../results';
import type { EngineSettings } from '../settings';
import { Gap, GapList, type GapPaging } from './gap-list';

/** The moment at which sequence numbers are judged. Reused. */
export class Moment {
  clockUs = NaN;
  wallUs = NaN;
  /** A reported gap that was skipped before this counts as forgotten. */
  forgottenUs = NaN;
  /** A gap that was skipped before this time stays forgotten, wherever the clock goes. */
  floorUs = NaN;
  events: SieveEvent[] = [];

  /** A symbol with only skipped records has no clock yet. */
  get asOfUs(): number {
    return Math.max(0, this.clockUs);
  }
}

/**
 * The numbers that are missing from one source of one symbol. Open gaps may still be filled in time, and the others
 * have been reported.
 */
export class Gaps {
  readonly open: GapList;
  readonly reported: GapList;
  /** True while a lower open gap may be due after a higher one, as it is when the clock has stepped back. */
  #disordered = false;
  /** True from when a number is skipped before the symbol has a clock, until it has one. */
  #lacksClock = false;
  readonly #settings: EngineSettings;

  constructor(
    readonly symbol: string,
    readonly source: string,
    paging: GapPaging,
    settings: EngineSettings,
  ) {
    this.open = new GapList(paging);
    this.reported = new GapList(paging);
    this.#settings = settings;
  }

  /** When the highest number reaches this, the lowest open gap has left the sequence window. */
  get dueAtSeq(): number {
    return (this.open.front?.[Gap.To] ?? Infinity) + this.#settings.sequenceWindow;
  }

  /** The clock past which some open gap is overdue, or -Infinity while some gap waits for the symbol's first clock. */
  get dueUs(): number {
    if (this.#lacksClock) return -Infinity;
    const sinceUs = this.#disordered
      ? this.#allOpen().reduce((earliestUs, gap) => Math.min(earliestUs, gap[Gap.Since]), Infinity)
      : (this.open.front?.[Gap.Since] ?? Infinity);
    return sinceUs + this.#settings.graceUs;
  }

  /** Call once the lists have been read. */
  review(): void {
    this.#lacksClock = [this.open, this.reported].some(({ front }) => front?.[Gap.Since] === -Infinity);
    this.#checkOrder();
  }

  #checkOrder(): void {
    this.#disordered = this.#allOpen().some(
      (gap, at, all) => at > 0 && gap[Gap.Since] < all[at - 1][Gap.Since],
    );
  }

  skip(from: number, to: number, moment: Moment): void {
    this.#startClock(moment);
    if (moment.clockUs === -Infinity) this.#lacksClock = true;
    this.#disordered ||= moment.clockUs < this.open.lastSinceUs;
    this.open.add(from, to, moment.clockUs, moment.wallUs);
  }

  /** True if the number was missing. */
  fill(seq: number, moment: Moment): boolean {
    if (this.open.take(seq, -Infinity)) return true;
    this.#startClock(moment);
    if (!this.reported.take(seq, moment.forgottenUs)) return false;
    this.#announce('gap_filled', seq, moment);
    return true;
  }

  reset(seq: number, moment: Moment): void {
    this.report(moment, Infinity, Infinity);
    this.reported.clear();
    this.#announce('sequence_reset', seq, moment);
  }

  /** Reports the open gaps that are overdue, or were skipped by the wall time `skippedByUs`. */
  report(moment: Moment, highest: number, skippedByUs: number): void {
    const { open, reported } = this;
    this.#startClock(moment);
    while (open.front !== undefined && this.#isDue(open.front, moment, highest, skippedByUs)) {
      this.#reportOne(open.front, moment);
      open.shift();
    }
    if (this.#disordered) {
      for (const gap of this.#allOpen().filter((each) => this.#isDue(each, moment, highest, skippedByUs))) {
        this.#reportOne(gap, moment);
        open.remove(gap[Gap.From]);
      }
      this.#checkOrder();
    }
    while (reported.front !== undefined && reported.front[Gap.Since] < moment.floorUs) reported.shift();
  }

  #isDue(gap: readonly number[], { clockUs }: Moment, highest: number, skippedByUs: number): boolean {
    const { graceUs, sequenceWindow } = this.#settings;
    return (
      clockUs > gap[Gap.Since] + graceUs ||
      highest - gap[Gap.To] >= sequenceWindow ||
      gap[Gap.Wall] <= skippedByUs
    );
  }

  #reportOne(gap: readonly number[], { events, asOfUs }: Moment): void {
    const { symbol, source } = this;
    const event: SieveEvent = {
      type: 'gap',
      symbol,
      as_of_us: asOfUs,
      source,
      from_seq: gap[Gap.From],
      to_seq: gap[Gap.To],
    };
    events.push(withSkippedUs(event, gap[Gap.Since]));
    this.reported.add(gap[Gap.From], gap[Gap.To], gap[Gap.Since], asOfUs);
  }

  /** Numbers that were skipped before the symbol had a clock count their grace and horizon from its first tick. */
  #startClock({ clockUs }: Moment): void {
    if (!this.#lacksClock || clockUs === -Infinity) return;
    this.#lacksClock = false;
    this.open.startClock(clockUs);
    this.reported.startClock(clockUs);
  }

  #allOpen(): number[][] {
    return this.open.newest(Infinity);
  }

  #announce(type: 'gap_filled' | 'sequence_reset', seq: number, { events, asOfUs }: Moment): void {
    events.push({ type, symbol: this.symbol, as_of_us: asOfUs, source: this.source, seq });
  }
}
