import { byId } from '../../plots/browser/dom';
import { Column, raisedColumn, type Contents } from '../contents';

export type Counts = readonly number[];

export const CONTENTS = JSON.parse(byId('contents').textContent ?? '') as Contents;

/** The place that stands for all the symbols that are not listed. */
export const UNLISTED = CONTENTS.symbols.length;

export const TOTALS: Counts = CONTENTS.counts[0].map((_, column) =>
  CONTENTS.counts.reduce((sum, counts) => sum + counts[column], 0),
);

export const REJECTION_COLUMNS = [...CONTENTS.verdictNames.keys()].slice(Column.FirstRejection);

const sumOf = (counts: Counts, columns: Iterable<number>): number =>
  [...columns].reduce((sum, column) => sum + counts[column], 0);

export const rowsIn = (counts: Counts): number => sumOf(counts, CONTENTS.verdictNames.keys());
export const rejectedIn = (counts: Counts): number => sumOf(counts, REJECTION_COLUMNS);
export const raisedIn = (counts: Counts): number =>
  sumOf(counts, [...CONTENTS.alerts.keys()].map(raisedColumn));

export const checksGaps = (counts: Counts): boolean =>
  counts[Column.Gap] > 0 || counts[Column.Unsequenced] < counts[Column.Accepted];
export const checksDuplicates = (counts: Counts): boolean =>
  counts[Column.Duplicate] > 0 || counts[Column.Unidentified] < counts[Column.Accepted];

export function nameOf(place: number): string {
  return place === UNLISTED ? '(unlisted symbols)' : CONTENTS.symbols[place] || '(no symbol)';
}

/** What a part of the page is about: one symbol, or all of them where it has no place. */
export interface Scope {
  readonly place?: number;
  readonly counts: Counts;
  isAlwaysNull(feature: number): boolean;
}
