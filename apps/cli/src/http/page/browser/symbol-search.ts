import { byId, element } from '../../../plots/browser/dom';
import type { Listing } from '../../answers';
import { setText } from './content';
import { get } from './requests';

const MOST_OFFERED = 20;
const TYPING_PAUSE_MS = 150;

/** Up to `limit` of the symbols that contain the text, in any case. */
export async function findSymbols(search: string, limit: number): Promise<string[]> {
  const symbols: string[] = [];
  for (let cursor: string | null = ''; cursor !== null && symbols.length < limit;) {
    const page: Listing = await get('v1/features', { search, cursor, limit: String(limit - symbols.length) });
    symbols.push(...page.symbols.map(({ symbol }) => symbol));
    cursor = page.next_cursor;
  }
  return symbols;
}

/** A combo box over all symbols. Only the user's own actions change its text. */
export class SymbolSearch {
  readonly #input = byId<HTMLInputElement>('search');
  readonly #list = byId('matches');
  readonly #choose: (symbol: string) => void;
  #matches: readonly string[] = [];
  #active = -1;
  #timer: number | undefined;
  /** Grows with each search and each closing, so that a late answer is dropped. */
  #turn = 0;

  constructor(choose: (symbol: string) => void) {
    this.#choose = choose;
    for (const type of ['input', 'focus', 'click'])
      this.#input.addEventListener(type, () => this.#searchSoon());
    this.#input.addEventListener('blur', () => this.#close());
    this.#input.addEventListener('keydown', (event) => this.#onKey(event));
    // The input keeps the focus, or the list would close before the click.
    byId('offer').addEventListener('mousedown', (event) => event.preventDefault());
  }

  #searchSoon(): void {
    this.#cancel();
    this.#activate(-1);
    this.#timer = window.setTimeout(() => void this.#search(), TYPING_PAUSE_MS);
  }

  /** Resolves with the matches, unless the search failed or was overtaken. */
  async #search(): Promise<readonly string[] | undefined> {
    const turn = this.#cancel();
    const found = await findSymbols(this.#input.value.trim(), MOST_OFFERED + 1).catch(
      (error: Error) => error,
    );
    if (turn !== this.#turn) return undefined;
    if (found instanceof Error) {
      this.#offer([], found.message);
      return undefined;
    }
    const more = found.length > MOST_OFFERED ? 'There are more. Type to narrow the search.' : '';
    this.#offer(found.slice(0, MOST_OFFERED).sort(), found.length === 0 ? 'No symbol matches.' : more);
    return found;
  }

  #onKey(event: KeyboardEvent): void {
    const count = this.#matches.length;
    if (event.key === 'Escape') this.#close();
    else if (event.key === 'Enter') void this.#enter();
    else if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
    else if (count === 0) this.#searchSoon();
    else if (event.key === 'ArrowDown') this.#activate((this.#active + 1) % count);
    else this.#activate((this.#active > 0 ? this.#active : count) - 1);
    event.preventDefault();
  }

  async #enter(): Promise<void> {
    if (this.#active >= 0) return this.#pick(this.#matches[this.#active]);
    const text = this.#input.value.trim();
    const found = await this.#search();
    if (!found || text === '') return;
    const named =
      found.find((it) => it === text) ?? found.find((it) => it.toLowerCase() === text.toLowerCase());
    if (named !== undefined || found.length === 1) this.#pick(named ?? found[0]);
    // A short name, such as "A", may be among the matches that were cut off.
    else if (found.length > MOST_OFFERED) this.#pick(text);
  }

  #pick(symbol: string): void {
    this.#input.value = '';
    this.#close();
    this.#choose(symbol);
  }

  #close(): void {
    this.#cancel();
    this.#offer([], '');
  }

  #cancel(): number {
    clearTimeout(this.#timer);
    return ++this.#turn;
  }

  #offer(matches: readonly string[], note: string): void {
    const optionOf = (symbol: string, at: number): Node =>
      Object.assign(element('li', '', symbol), {
        id: `match-${at}`,
        role: 'option',
        onclick: () => this.#pick(symbol),
      });
    this.#matches = matches;
    this.#list.replaceChildren(...matches.map(optionOf));
    setText(byId('matches-note'), note);
    byId('offer').hidden = matches.length === 0 && note === '';
    this.#input.ariaExpanded = String(matches.length > 0);
    this.#activate(-1);
  }

  #activate(active: number): void {
    this.#active = active;
    [...this.#list.children].forEach((option, at) => (option.ariaSelected = String(at === active)));
    const option = active < 0 ? undefined : this.#list.children[active];
    this.#input.setAttribute('aria-activedescendant', option?.id ?? '');
    option?.scrollIntoView({ block: 'nearest' });
  }
}
