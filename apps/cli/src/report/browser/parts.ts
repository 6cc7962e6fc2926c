import { element } from '../../plots/browser/dom';
import { formatWhole } from '../../plots/browser/format';
import { nameOf, UNLISTED } from './contents';

export type Part = Node | string;

/** A word with a digit in it, with the time that follows a date and the word "line" before a number. */
const FIGURE = /((?<=^|\s)(?:line |\d{4}-\d\d-\d\d )?(?=\S{0,31}\d)\S{1,32}(?=\s|$))/;

/** Text that wraps, but never inside a figure. */
export function prose(text: string, className = ''): HTMLElement {
  const parts = text.split(FIGURE).map((part, at) => (at % 2 === 1 ? element('span', 'whole', part) : part));
  return element('span', className, ...parts);
}

export function note(text: string): HTMLElement {
  return element('p', 'note', prose(text));
}

export function counted(count: number, noun: string): string {
  return `${formatWhole(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function section(id: string, title: string, ...parts: Part[]): HTMLElement {
  return Object.assign(element('section', '', element('h2', '', title), ...parts), { id });
}

export function button(label: string, onClick: () => void): HTMLElement {
  return Object.assign(element('button', '', label), { onclick: onClick });
}

export interface Choice {
  readonly place: number;
  readonly feature?: string;
}

/** Opens a symbol's own section, by an event that `main.ts` listens for. */
export function symbolLink(place: number, feature?: string): Part {
  if (place === UNLISTED) return nameOf(place);
  const detail: Choice = { place, feature };
  return button(nameOf(place), () => dispatchEvent(new CustomEvent('choose', { detail })));
}

export function row(cells: readonly Part[]): HTMLElement {
  return element('tr', '', ...cells.map((cell) => element('td', '', cell)));
}

export function table(headings: readonly Part[], body: HTMLElement): HTMLElement {
  const head = element(
    'thead',
    '',
    element('tr', '', ...headings.map((heading) => element('th', '', heading))),
  );
  return element('div', 'scrolls', element('table', '', head, body));
}

export function searchBox(label: string, onInput: () => void): HTMLInputElement {
  return Object.assign(element('input', ''), {
    type: 'search',
    placeholder: label,
    ariaLabel: label,
    oninput: onInput,
  });
}

/** The items whose names hold the text, in any case. An exact match comes first. */
export function matching<Item>(items: readonly Item[], text: string, name: (item: Item) => string): Item[] {
  const wanted = text.trim().toLowerCase();
  const isExact = (item: Item): number => Number(name(item).toLowerCase() === wanted);
  return items
    .filter((item) => name(item).toLowerCase().includes(wanted))
    .sort((one, other) => isExact(other) - isExact(one));
}

/** Shows a list a few items at a time. Its `footer` says where the list is cut. */
export class CutList<Item> {
  readonly footer = element('p', 'note');
  readonly #parent: HTMLElement;
  readonly #first: number;
  readonly #render: (item: Item) => Node;

  constructor(parent: HTMLElement, first: number, render: (item: Item) => Node) {
    this.#parent = parent;
    this.#first = first;
    this.#render = render;
  }

  /** `total` is more than the items where the page does not hold them all. `rest` then says where they are. */
  show(items: readonly Item[], total = items.length, rest = ''): this {
    const extend = (from: number, to: number): void => {
      this.#parent.append(...items.slice(from, to).map(this.#render));
      const shown = Math.min(to, items.length);
      const more = shown < items.length ? button('Show more', () => extend(to, 3 * to)) : rest;
      const cut = prose(`Showing ${formatWhole(shown)} of ${formatWhole(total)}. `);
      this.footer.replaceChildren(...(shown < total ? [cut, more] : [total === 0 ? 'Nothing matches.' : '']));
    };
    this.#parent.replaceChildren();
    extend(0, this.#first);
    return this;
  }
}
