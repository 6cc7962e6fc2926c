import { byId } from '../../../plots/browser/dom';
import { formatClock, formatValue } from '../../../plots/browser/format';
import type { Line } from '../../../plots/browser/time-plot';
import { Card } from './card';
import { setText } from './content';
import type { SymbolHistory } from './symbol-history';

const PER_PAGE = 12;
const LINES: readonly Line[] = [{ label: 'trading' }, { label: 'quiet', colour: '--faint', shape: 'points' }];

/** A page of the features whose names match the filter. Only those have a plot. */
export class FeatureCards {
  readonly #filter = byId<HTMLInputElement>('filter');
  #cards = new Map<string, Card>();
  #history: SymbolHistory | undefined;
  #page = 0;

  constructor(redraw: () => void) {
    const turnTo = (page: number): void => {
      this.#page = page;
      redraw();
    };
    this.#filter.addEventListener('input', () => turnTo(0));
    byId('previous').addEventListener('click', () => turnTo(this.#page - 1));
    byId('next').addEventListener('click', () => turnTo(this.#page + 1));
  }

  draw(nowMs: number, history: SymbolHistory): void {
    this.#history = history;
    const features = history.latest?.answer.features ?? {};
    const names = this.#namesOnPage(Object.keys(features));
    if (String(names) !== String([...this.#cards.keys()])) {
      for (const card of this.#cards.values()) card.destroy();
      this.#cards = new Map(names.map((name) => [name, this.#cardOf(name)]));
    }
    for (const [name, card] of this.#cards) {
      const lines = [true, false].map((traded) =>
        history.samples.map((sample) => (sample.traded === traded ? sample.features[name] : null)),
      );
      card.setFigure(formatValue(features[name]));
      card.plot.show(history.timesMs, lines, { span: history.spanTo(nowMs) });
    }
  }

  #namesOnPage(all: readonly string[]): string[] {
    const wanted = this.#filter.value.trim().toLowerCase();
    const matching = all.filter((name) => name.toLowerCase().includes(wanted));
    const lastPage = Math.max(0, Math.ceil(matching.length / PER_PAGE) - 1);
    // A newly chosen symbol has no features until its first answer, and keeps the page.
    if (all.length > 0) this.#page = Math.min(Math.max(this.#page, 0), lastPage);
    const from = this.#page * PER_PAGE;
    const names = matching.slice(from, from + PER_PAGE);
    byId('pages').hidden = lastPage === 0;
    byId('no-feature').hidden = matching.length > 0 || all.length === 0;
    // A disabled button would lose the keyboard's focus.
    byId('previous').ariaDisabled = String(this.#page === 0);
    byId('next').ariaDisabled = String(this.#page === lastPage);
    setText(byId('page'), `${from + 1}–${from + names.length} of ${matching.length}`);
    return names;
  }

  #cardOf(name: string): Card {
    const describe = (at: number): string[] => {
      const { timesMs, samples } = this.#history as SymbolHistory;
      const { features, traded } = samples[at];
      return [`${formatClock(timesMs[at])} UTC`, formatValue(features[name]) + (traded ? '' : ' (no tick)')];
    };
    return new Card(byId('plots'), { label: name, lines: LINES, describe });
  }
}
