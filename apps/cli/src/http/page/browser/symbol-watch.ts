import { byId } from '../../../plots/browser/dom';
import { formatMoment } from '../../../plots/browser/format';
import type { SymbolFeatures } from '../../answers';
import { setStale, setText } from './content';
import { FeatureCards } from './feature-cards';
import { get, isNotFound, symbolPath } from './requests';
import { isQuiet, SymbolHistory } from './symbol-history';
import { findSymbols } from './symbol-search';
import { formatAge } from './words';

/** The features of the chosen symbol. They come from its owner, so they can be stale while the status is not. */
export class SymbolWatch {
  readonly #cards = new FeatureCards(() => this.#draw());
  readonly #serverNowMs: () => number;
  #history: SymbolHistory | undefined;
  #failed = false;

  constructor(serverNowMs: () => number) {
    this.#serverNowMs = serverNowMs;
  }

  choose(symbol: string): Promise<void> {
    this.#history = new SymbolHistory(symbol);
    setText(byId('symbol'), symbol);
    this.#say('', '');
    this.#draw();
    return this.refresh();
  }

  async refresh(): Promise<void> {
    const history = this.#history;
    if (!history) return this.#chooseAny();
    const answer = await get<SymbolFeatures>(`${symbolPath(history.symbol)}/features`).catch(
      (error: Error) => error,
    );
    if (history !== this.#history) return;
    this.#failed = answer instanceof Error;
    if (answer instanceof Error) this.#sayWhyNot(answer);
    else this.#note(history, answer);
    this.#draw();
  }

  async #chooseAny(): Promise<void> {
    const found = await findSymbols('', 1).catch((error: Error) => error);
    if (this.#history) return;
    if (found instanceof Error) this.#sayWhyNot(found);
    else if (found.length === 0) this.#say('', 'No symbol has traded yet.');
    else await this.choose(found[0]);
  }

  #note(history: SymbolHistory, answer: SymbolFeatures): void {
    const { last_tick_at_ms: tickMs, last_tick_us, as_of_us } = answer;
    const silentMs = tickMs === null ? undefined : this.#serverNowMs() - tickMs;
    history.note(Date.now(), answer, silentMs);
    const asOf = `Values as of ${formatMoment(as_of_us / 1000)}.`;
    if (!isQuiet(silentMs)) return this.#say('', asOf);
    const age = silentMs === undefined ? '' : ` for ${formatAge(silentMs)}`;
    this.#say('warn', `Quiet${age}: the last tick is dated ${formatMoment(last_tick_us / 1000)}. ${asOf}`);
  }

  #sayWhyNot(error: Error): void {
    if (isNotFound(error)) this.#say('warn', error.message);
    else this.#say('bad', `The features cannot be read just now. ${error.message}`);
  }

  #say(tone: string, text: string): void {
    byId('activity').className = `note ${tone}`;
    setText(byId('activity'), text);
  }

  #draw(): void {
    if (!this.#history) return;
    this.#cards.draw(Date.now(), this.#history);
    setStale(byId('features'), this.#failed ? this.#history.latest?.atMs : undefined);
  }
}
