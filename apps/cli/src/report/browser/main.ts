import { element } from '../../plots/browser/dom';
import { formatWhole } from '../../plots/browser/format';
import { alerts, causes } from './causes';
import { checks } from './checks';
import { CONTENTS, rowsIn, TOTALS, UNLISTED, type Scope } from './contents';
import { counted, note, prose, section, type Choice } from './parts';
import { lateness, verdicts } from './shares';
import { SymbolSection } from './symbol-section';
import { featureTable, placesBy, symbolTable } from './tables';

const all: Scope = {
  counts: TOTALS,
  isAlwaysNull: (feature) => CONTENTS.features[feature].low === undefined,
};
const chosen = new SymbolSection();
const busiest = placesBy().find((place) => place !== UNLISTED);

function unlisted(): HTMLElement[] {
  const rows = rowsIn(CONTENTS.counts[UNLISTED]);
  const text =
    `Only the first ${formatWhole(UNLISTED)} symbols are listed and plotted. The ${counted(rows, 'row')} of the ` +
    `others count in every total, under "(unlisted symbols)". To see one of those, replay its rows alone.`;
  return rows > 0 ? [element('p', 'bad', prose(text))] : [];
}

function sectionIfAny(id: string, title: string, parts: HTMLElement[]): HTMLElement[] {
  return parts.length > 0 ? [section(id, title, ...parts)] : [];
}

document.body.append(
  note(`${CONTENTS.files}. Times are UTC. Counts, lows and highs are exact over all rows.`),
  ...unlisted(),
  Object.assign(checks(all), { id: 'checks' }),
  element('div', 'pair', verdicts(), lateness()),
  element(
    'div',
    'pair',
    ...sectionIfAny('causes', 'By cause', causes(all)),
    ...sectionIfAny('alerts', 'By alert', alerts(all)),
  ),
);
if (busiest !== undefined) {
  document.body.append(symbolTable(), chosen.root, CONTENTS.features.length > 0 ? featureTable() : '');
  chosen.show({ place: busiest });
}
addEventListener('choose', (event) => {
  chosen.show((event as CustomEvent<Choice>).detail);
  chosen.root.scrollIntoView();
});
