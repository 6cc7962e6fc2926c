import { element } from '../../plots/browser/dom';
import type { TimePlot } from '../../plots/browser/time-plot';
import { barColumn, Bucket, Column } from '../contents';
import { formatTime } from '../figures';
import { barCard } from './bar-plot';
import { alerts, causes } from './causes';
import { checks } from './checks';
import { CONTENTS, nameOf, type Scope } from './contents';
import { featureCard } from './feature-plot';
import { counted, CutList, matching, note, searchBox, type Choice, type Part } from './parts';
import { readPlots, type SymbolPlots } from './symbol-plots';

const FIRST_FEATURES = 18;
const FIRST_BARS = 3;

/** The chosen symbol: its checks, findings, bars and features. The search for a feature stays when the symbol changes. */
export class SymbolSection {
  readonly root = Object.assign(element('section', ''), { id: 'symbol' });
  readonly #search = searchBox('Find a feature', () => this.#showFeatures());
  readonly #cards = element('div', 'cards');
  readonly #featurePlots: TimePlot[] = [];
  readonly #barPlots: TimePlot[] = [];
  readonly #features = new CutList<number>(this.#cards, FIRST_FEATURES, (feature) =>
    featureCard(this.#plots, feature, this.#featurePlots),
  );
  #plots!: SymbolPlots;

  show({ place, feature }: Choice): void {
    const plots = (this.#plots = readPlots(place));
    const counts = CONTENTS.counts[place];
    const scope: Scope = {
      place,
      counts,
      isAlwaysNull: (each) => plots.nulls[each] === counts[Column.Accepted],
    };
    for (const plot of this.#barPlots.splice(0)) plot.destroy();
    this.root.replaceChildren(
      element('h2', '', nameOf(place)),
      checks(scope),
      ...causes(scope),
      ...alerts(scope),
    );
    if (plots.buckets.length === 0) return;
    if (CONTENTS.bars.length > 0) this.root.append(...this.#bars(scope));
    if (CONTENTS.features.length === 0) return;
    this.#search.value = feature ?? this.#search.value;
    this.root.append(
      element('h3', '', 'Features'),
      this.#legend(scope),
      this.#search,
      this.#cards,
      this.#features.footer,
    );
    this.#showFeatures();
  }

  #bars({ counts }: Scope): Part[] {
    const cards = element('div', 'cards wide');
    const list = new CutList<number>(cards, FIRST_BARS, (bar) =>
      barCard(bar, this.#plots.bars[bar], counts[barColumn(CONTENTS.alerts.length, bar)], this.#barPlots),
    );
    return [element('h3', '', 'Bars'), cards, list.show([...CONTENTS.bars.keys()]).footer];
  }

  #legend({ counts }: Scope): HTMLElement {
    const { buckets } = this.#plots;
    const span = `from ${formatTime(buckets[0][Bucket.FirstUs])} to ${formatTime(buckets[buckets.length - 1][Bucket.LastUs])}`;
    const drawn =
      buckets.length === counts[Column.Accepted]
        ? 'each drawn exactly'
        : `drawn as ${counted(buckets.length, 'bucket')} that keep their lows and highs`;
    return note(
      `${counted(counts[Column.Accepted], 'record')} ${span}, ${drawn}. The line breaks where there is no tick or no value. ` +
        'Point at a plot to read it, drag to zoom, and double-click to zoom out.',
    );
  }

  #showFeatures(): void {
    const { features } = CONTENTS;
    const chosen = matching([...features.keys()], this.#search.value, (feature) => features[feature].name);
    for (const plot of this.#featurePlots.splice(0)) plot.destroy();
    this.#cards.classList.toggle('wide', chosen.length <= 2);
    this.#features.show(chosen);
  }
}
