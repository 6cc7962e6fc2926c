import { element } from '../../plots/browser/dom';
import { formatWhole } from '../../plots/browser/format';
import { clearedColumn, Column, raisedColumn, type Example } from '../contents';
import { CONTENTS, REJECTION_COLUMNS, UNLISTED, type Scope } from './contents';
import { counted, CutList, prose, symbolLink, type Part } from './parts';

const FIRST_SHOWN = 5;
const FIRST_ALERTS = 20;

const IN_EVENTS = 'All are in the events file.';
const CAUSES: (readonly [column: number, title: string, rest: string])[] = [
  ...REJECTION_COLUMNS.map(
    (column) =>
      [column, `Rejected: ${CONTENTS.verdictNames[column]}`, 'All are in the rejected file.'] as const,
  ),
  [Column.Gap, 'Gaps', IN_EVENTS],
  [Column.GapFilled, 'Missing numbers that came later', IN_EVENTS],
  [Column.SequenceReset, 'Sequence resets', IN_EVENTS],
  [Column.Duplicate, 'Duplicates', 'No more examples were kept.'],
];

export function causes(scope: Scope): HTMLElement[] {
  return CAUSES.filter(([column]) => scope.counts[column] > 0).map(([column, title, rest]) =>
    finding(scope, column, [element('b', '', title), prose(` ${amount(scope, column)}`)], rest),
  );
}

/** The most raised come first. */
export function alerts(scope: Scope): HTMLElement[] {
  if (CONTENTS.alerts.length === 0) return [];
  const raised = (alert: number): number => scope.counts[raisedColumn(alert)];
  const parent = element('div', '');
  const order = [...CONTENTS.alerts.keys()].sort((one, other) => raised(other) - raised(one));
  return [
    parent,
    new CutList<number>(parent, FIRST_ALERTS, (alert) => alertLine(scope, alert)).show(order).footer,
  ];
}

function alertLine(scope: Scope, alert: number): HTMLElement {
  const { name, feature, rule } = CONTENTS.alerts[alert];
  const column = raisedColumn(alert);
  const title = [element('b', '', name), prose(` (${rule}) `, 'note')];
  if (scope.counts[column] === 0) {
    const outcome = scope.isAlwaysNull(feature) ? 'Not checked: its feature was always null' : 'Never raised';
    return element('div', 'quiet-alert', ...title, outcome);
  }
  const standing = formatWhole(scope.counts[column] - scope.counts[clearedColumn(alert)]);
  const outcome = prose(`Raised ${amount(scope, column)}, ${standing} not cleared`);
  return finding(scope, column, [...title, outcome], IN_EVENTS, CONTENTS.features[feature].name);
}

function placesWith(column: number): number[] {
  const { counts } = CONTENTS;
  return [...counts.keys()]
    .filter((place) => counts[place][column] > 0)
    .sort((one, other) => counts[other][column] - counts[one][column]);
}

function amount({ place, counts }: Scope, column: number): string {
  const times = counted(counts[column], 'time');
  if (place !== undefined) return times;
  const listed = placesWith(column).filter((each) => each !== UNLISTED).length;
  const more = CONTENTS.counts[UNLISTED][column] > 0 ? 'at least ' : '';
  return `${times} in ${more}${counted(listed + Number(more !== ''), 'symbol')}`;
}

function finding(scope: Scope, column: number, summary: Part[], rest: string, feature?: string): HTMLElement {
  // Every symbol's first example comes before any symbol's second.
  const examples = CONTENTS.examples
    .filter((example) => example.column === column && example.place === (scope.place ?? example.place))
    .sort((one, other) => one.nth - other.nth);
  const list = element('ul', 'examples');
  const item = ({ place, symbol, text }: Example): Node => {
    const link = place === UNLISTED ? symbol : symbolLink(place, feature);
    return element('li', '', ...(scope.place === undefined ? [link, ' '] : []), prose(text));
  };
  const { footer } = new CutList(list, FIRST_SHOWN, item).show(examples, scope.counts[column], rest);
  const body = element(
    'div',
    '',
    ...(scope.place === undefined ? bySymbol(column, feature) : []),
    list,
    footer,
  );
  return element('details', '', element('summary', '', ...summary), body);
}

function bySymbol(column: number, feature: string | undefined): Part[] {
  const list = element('span', '');
  const item = (place: number): Node =>
    element(
      'span',
      'tally',
      symbolLink(place, feature),
      prose(` ${formatWhole(CONTENTS.counts[place][column])} `),
    );
  const { footer } = new CutList(list, 2 * FIRST_SHOWN, item).show(placesWith(column));
  return [element('p', '', 'By symbol: ', list), footer];
}
