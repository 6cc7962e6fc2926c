import { element } from '../../plots/browser/dom';
import { formatWhole } from '../../plots/browser/format';
import { Column, type Extreme, type FeatureFigures } from '../contents';
import { formatExact } from '../figures';
import {
  checksDuplicates,
  checksGaps,
  CONTENTS,
  nameOf,
  raisedIn,
  rejectedIn,
  rowsIn,
  type Counts,
} from './contents';
import { button, CutList, matching, row, searchBox, section, symbolLink, table, type Part } from './parts';

const FIRST_SYMBOLS = 10;
const FIRST_FEATURES = 20;
const NOT_CHECKED = -1;

const MEASURES: Readonly<Record<string, (counts: Counts) => number>> = {
  Accepted: (counts) => counts[Column.Accepted],
  Duplicates: (counts) => (checksDuplicates(counts) ? counts[Column.Duplicate] : NOT_CHECKED),
  Rejected: rejectedIn,
  Gaps: (counts) => (checksGaps(counts) ? counts[Column.Gap] : NOT_CHECKED),
  'Numbers missed': (counts) => (checksGaps(counts) ? counts[Column.MissingNumbers] : NOT_CHECKED),
  'Alerts raised': (counts) => (CONTENTS.alerts.length > 0 ? raisedIn(counts) : NOT_CHECKED),
};

/** Highest first. */
export function placesBy(measure = MEASURES.Accepted): number[] {
  const values = CONTENTS.counts.map(measure);
  return [...values.keys()]
    .filter((place) => rowsIn(CONTENTS.counts[place]) > 0)
    .sort((one, other) => values[other] - values[one]);
}

export function symbolTable(): HTMLElement {
  const body = element('tbody', '');
  const list = new CutList(body, FIRST_SYMBOLS, symbolRow);
  let places: number[] = [];
  const refresh = (): unknown =>
    list.show(search.value.trim() ? matching(places, search.value, nameOf) : places);
  const search = searchBox('Find a symbol', refresh);
  search.onkeydown = ({ key }) => {
    if (key === 'Enter') body.querySelector('button')?.click();
  };
  const headings = Object.keys(MEASURES).map((title) => button(title, () => sortBy(title)));
  const sortBy = (title: string): void => {
    for (const heading of headings)
      (heading.parentElement as HTMLElement).ariaSort = heading.textContent === title ? 'descending' : null;
    places = placesBy(MEASURES[title]);
    refresh();
  };
  const all = section('symbols', 'Symbols', search, table(['Symbol', ...headings], body), list.footer);
  sortBy('Accepted');
  return all;
}

function symbolRow(place: number): Node {
  const values = Object.values(MEASURES).map((measure) => measure(CONTENTS.counts[place]));
  const cell = (value: number): Part =>
    value === NOT_CHECKED ? element('span', 'note', 'not checked') : formatWhole(value);
  return row([symbolLink(place), ...values.map(cell)]);
}

export function featureTable(): HTMLElement {
  const body = element('tbody', '');
  const list = new CutList(body, FIRST_FEATURES, featureRow).show(CONTENTS.features);
  const search = searchBox('Find a feature', () =>
    list.show(matching(CONTENTS.features, search.value, ({ name }) => name)),
  );
  const figures = table(['Feature', 'Low', 'In', 'High', 'In', 'Nulls'], body);
  return section('features', 'Features over all symbols', search, figures, list.footer);
}

function featureRow({ name, low, high, nulls }: FeatureFigures): Node {
  const cells = (extreme?: Extreme): Part[] =>
    extreme ? [formatExact(extreme.value), symbolLink(extreme.place, name)] : ['Always null', ''];
  return row([name, ...cells(low), ...cells(high), formatWhole(nulls)]);
}
