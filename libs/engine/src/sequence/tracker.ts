import type { PageReader } from '../pages/page-reader';
import type { PageWriter } from '../pages/page-writer';
import type { EngineSettings } from '../settings';
import { Gap, GapList, type GapPaging } from './gap-list';
import type { Moment } from './moment';

/** The sequence numbers of one symbol from one source: the highest, and those below it that are missing. */
export class Tracker {
  /** NaN until a number is seen. */
  highest = NaN;
  /** NaN while only skipped records have been seen, which rules out a reset. */
  highestUs = NaN;
  resetUs = -Infinity;
  /** When `highest` reaches this, the oldest open gap has left the sequence window. */
  reportAtSeq = Infinity;
  readonly open: GapList;
  readonly reported: GapList;

  constructor(
    readonly source: string,
    paging: GapPaging,
  ) {
    this.open = new GapList(paging);
    this.reported = new GapList(paging);
  }

  see(seq: number, timeUs: number, accepted: boolean, moment: Moment): void {
    if (timeUs < this.resetUs || seq === this.highest) return;
    if (!(seq < this.highest)) {
      if (seq > this.highest + 1) this.open.push(this.highest + 1, seq - 1, moment.clockUs, moment.wallUs);
      this.highest = seq;
      if (accepted) this.highestUs = timeUs;
      return;
    }
    if (this.open.take(seq)) return;
    this.#forget(moment);
    if (this.reported.take(seq)) return this.#announce('gap_filled', seq, moment);
    if (!accepted || !(timeUs >= this.highestUs + moment.settings.graceUs)) return;
    this.report(moment, Infinity);
    this.reported.clear();
    this.highest = seq;
    this.highestUs = this.resetUs = timeUs;
    this.#announce('sequence_reset', seq, moment);
  }

  /** The clock past which the oldest open gap is due. Also renews `reportAtSeq`. */
  schedule({ graceUs, sequenceWindow }: EngineSettings): number {
    const oldest = this.open.front;
    this.reportAtSeq = oldest === undefined ? Infinity : oldest[Gap.To] + sequenceWindow;
    if (oldest === undefined) return Infinity;
    return this.highest - oldest[Gap.To] >= sequenceWindow ? -Infinity : oldest[Gap.Since] + graceUs;
  }

  /** Reports the open gaps that are due by the symbol's clock, or were skipped by the wall time `skippedByUs`. */
  report(moment: Moment, skippedByUs: number): void {
    for (let gap = this.open.front; gap !== undefined; gap = this.open.front) {
      if (!(moment.clockUs > this.schedule(moment.settings) || gap[Gap.Wall] <= skippedByUs)) break;
      const { symbol, asOfUs } = moment;
      moment.events.push({
        type: 'gap',
        symbol,
        as_of_us: asOfUs,
        source: this.source,
        from_seq: gap[Gap.From],
        to_seq: gap[Gap.To],
      });
      this.reported.push(gap[Gap.From], gap[Gap.To], gap[Gap.Since], 0);
      this.open.shift();
    }
    this.#forget(moment);
  }

  write(out: PageWriter): void {
    for (const value of [this.highest, this.highestUs, this.resetUs]) out.double(value);
    this.open.write(out);
    this.reported.write(out);
  }

  read(page: PageReader): void {
    this.highest = page.double();
    this.highestUs = page.double();
    this.resetUs = page.double();
    this.open.read(page);
    this.reported.read(page);
  }

  #forget(moment: Moment): void {
    const { reported } = this;
    while (reported.front !== undefined && reported.front[Gap.Since] < moment.floorUs) reported.shift();
  }

  #announce(type: 'gap_filled' | 'sequence_reset', seq: number, { events, symbol, asOfUs }: Moment): void {
    events.push({ type, symbol, as_of_us: asOfUs, source: this.source, seq });
  }
}
