import type { Counts } from '@ticksieve/runtime';
import { formatClock, formatValue, formatWhole } from '../../../plots/browser/format';
import type { GroupStatus } from '../../answers';
import { Card } from './card';
import { History } from './history';
import { RateMeter } from './rate-meter';
import { plural } from './words';

const VERDICTS: readonly { title: string; of: (counts: Counts) => number; toneAboveZero?: string }[] = [
  { title: 'Accepted', of: (counts) => counts.accepted },
  { title: 'Duplicate', of: (counts) => counts.duplicate },
  { title: 'Rejected', of: (counts) => sum(Object.values(counts.rejected)), toneAboveZero: 'bad' },
  { title: 'Skipped', of: (counts) => counts.skipped },
];

/** The cards of the verdicts' rates and of the lag. */
export class Throughput {
  readonly #meter = new RateMeter();
  readonly #verdicts: readonly SumCard[];
  readonly #lag: SumCard;

  constructor(parent: HTMLElement) {
    this.#verdicts = VERDICTS.map(
      ({ title, toneAboveZero }) => new SumCard(parent, title, '/s', toneAboveZero),
    );
    this.#lag = new SumCard(parent, 'Lag', '');
  }

  add(nowMs: number, { partitions, totals }: GroupStatus): void {
    this.#meter.add(performance.now(), partitions);
    VERDICTS.forEach(({ of }, at) => {
      const total = totals ? `${formatWhole(of(totals))} in total` : 'total unknown';
      this.#verdicts[at].add(nowMs, this.#meter.rates(of), total);
    });
    const lags = partitions.map(({ lag }) => lag);
    const unknown = lags.filter((lag) => lag === null).length;
    this.#lag.add(
      nowMs,
      lags,
      unknown > 0 ? `unknown for ${plural(unknown, 'partition')}` : 'records not yet committed',
    );
  }

  /** Time goes on in the plots even when no status has come. */
  draw(nowMs: number): void {
    for (const card of [...this.#verdicts, this.#lag]) card.draw(nowMs);
  }
}

/** A sum over the partitions. While a part is unknown it is a lower bound, and is not plotted. */
class SumCard {
  readonly #card: Card;
  readonly #unit: string;
  readonly #toneAboveZero: string;
  readonly #history = new History<number>();
  #caption = '';

  constructor(parent: HTMLElement, label: string, unit: string, toneAboveZero = '') {
    const { timesMs, samples } = this.#history;
    const describe = (at: number): string[] => [
      `${formatClock(timesMs[at])} UTC`,
      formatValue(samples[at]) + unit,
    ];
    this.#card = new Card(parent, { label, lines: [{ label }], fromZero: true, describe });
    this.#unit = unit;
    this.#toneAboveZero = toneAboveZero;
  }

  add(nowMs: number, parts: readonly (number | null)[], caption: string): void {
    const known = parts.filter((part) => part !== null);
    const exact = sum(known);
    const value = exact < 10 ? Math.round(exact * 10) / 10 : Math.round(exact);
    const figure = formatValue(value) + this.#unit;
    if (known.length > 0 && known.length === parts.length) {
      this.#history.add(nowMs, value);
      this.#card.setFigure(figure, value > 0 ? this.#toneAboveZero : '');
    } else this.#card.setFigure(value > 0 ? `≥ ${figure}` : 'unknown', 'warn');
    this.#caption = caption;
  }

  draw(nowMs: number): void {
    const history = this.#history;
    this.#card.plot.show(history.timesMs, [history.samples], {
      span: history.spanTo(nowMs),
      caption: this.#caption,
    });
  }
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
