import { element } from '../../../plots/browser/dom';
import { TimePlot, type PlotOptions } from '../../../plots/browser/time-plot';
import { setText } from './content';
import { OUTAGE_MS } from './history';

const PLOT_HEIGHT = 96;

/** A named figure over its plot. */
export class Card {
  readonly plot: TimePlot;
  readonly #root: HTMLElement;
  readonly #figure = element('b', '');

  constructor(parent: HTMLElement, options: Omit<PlotOptions, 'height' | 'outageAfterMs'>) {
    const caption = element('figcaption', '', element('span', '', options.label), this.#figure);
    this.#root = parent.appendChild(element('figure', '', caption, element('div', 'stamp')));
    this.plot = new TimePlot(this.#root, { ...options, height: PLOT_HEIGHT, outageAfterMs: OUTAGE_MS });
  }

  setFigure(text: string, tone = ''): void {
    setText(this.#figure, text);
    this.#root.className = tone;
  }

  destroy(): void {
    this.plot.destroy();
    this.#root.remove();
  }
}
