import { fold, isPosition, lastStep, named } from './names';
import { holdsSides } from './side';
import { cell, distinct, groupBy, isNumber, most, type Row, type Table } from './table';
import { field, type Setting } from './yaml-text';

/** A column with fewer different values than this is no id. Copies of a feed still leave a half or a third. */
const LEAST_DISTINCT_SHARE = 0.3;
/** A real feed has a few conflicts. */
const MOST_CONFLICTS = 0.05;

export function symbolColumn(table: Table): string | undefined {
  return named(table, 'symbol').find(
    (column) => lastStep(column).length > 1 || !(table.isNumeric(column) || holdsSides(table, column)),
  );
}

/** `spare` are the columns that nothing else reads. */
export function symbolSetting(table: Table, spare: readonly string[]): Setting {
  const usual = symbolColumn(table);
  const suffix = spare.find((column) => /^sym(bol)?suffix$/.test(fold(column)));
  if (usual !== undefined) return field('symbol', suffix ? [usual, suffix] : usual);
  if (table.values('$key').length === table.rows.length && table.rows.length > 0)
    return field('symbol', '$key', "No field has a usual name for it. Is the record's key the symbol?");
  const likely = spare.find((column) =>
    most(table.values(column), (value) =>
      isPosition(column)
        ? /^[A-Z][A-Z\d/_-]*$/.test(value)
        : /^[A-Z][A-Z\d/_.-]{2,19}$|^\w+[.@]\w*[a-z]{3}/.test(value),
    ),
  );
  if (likely !== undefined)
    return field('symbol', likely, 'Is this the symbol? Otherwise set constants.symbol.');
  const doubt = 'For input of one symbol, name it. Otherwise map fields.symbol instead.';
  return { section: 'constants', key: 'symbol', value: 'ABC', doubt };
}

/** The id and the sequence number, given the other `settings` and the columns that those leave `spare`. */
export function idSettings(
  table: Table,
  spare: readonly string[],
  settings: readonly Setting[],
  isTrade: boolean,
): Setting[] {
  const columnsOf = (keys: RegExp): string[] =>
    settings.flatMap(({ key, columns = [] }) => (keys.test(key) ? columns : []));
  const scope = columnsOf(/^(symbol|source|kind)$/);
  const content = columnsOf(/^(price|qty|bid|ask)$/);
  const groupsBy = (column: string, keys: readonly string[]): Row[][] =>
    groupBy(
      table.rows.filter((row) => cell(row, column) !== ''),
      (row) => keys.map((each) => cell(row, each)).join('\n'),
    );
  const countOf = (column: string, more: readonly string[] = []): number =>
    groupsBy(column, [...scope, column, ...more]).length;
  const varies = (column: string): boolean =>
    countOf(column) >= LEAST_DISTINCT_SHARE * table.values(column).length;
  const sharedShare = (column: string): number => 1 - countOf(column) / countOf(column, content);
  const candidates = spare.filter(
    (column) =>
      // A column beside a list is the same for all the list's ticks, and a quote may name the last trade.
      (column.includes('*') || !table.columns.some((each) => each.includes('*'))) &&
      (isTrade || !/trade|match|exec/i.test(lastStep(column))),
  );
  const seq = spare.includes('seq')
    ? seqSetting(groupsBy('seq', scope).map((rows) => rows.map((row) => cell(row, 'seq'))))
    : undefined;
  if (spare.includes('event_id')) return [field('event_id', 'event_id'), ...besideId(seq)];
  const lettered = (isTrade ? ['i', 't', 'a'] : ['u']).flatMap((letter) =>
    candidates.filter((column) => lastStep(column) === letter),
  );
  const id = [...named(table, 'id'), ...lettered].find(
    (column) => candidates.includes(column) && varies(column),
  );
  if (id !== undefined) {
    const doubt =
      'Different ticks share a value of it, and all but the first would be rejected. Is it their id?';
    return [field('event_id', id, sharedShare(id) > MOST_CONFLICTS ? doubt : undefined), ...besideId(seq)];
  }
  if (seq) return [seq];
  const likely = candidates.find(
    (column) =>
      table.rows.length > 1 && mayBeId(table, column) && varies(column) && sharedShare(column) === 0,
  );
  if (likely === undefined) return [];
  return [field('event_id', likely, 'Does this tell each tick from every other? If not, delete this line.')];
}

function mayBeId(table: Table, column: string): boolean {
  if (isPosition(column)) return most(table.values(column), (value) => /^\d{3,}$/.test(value));
  return (
    /(id|no|num|number|seq|sequence|index)$/.test(fold(column)) &&
    !/order|buy|sell|bid|ask|offer/i.test(column)
  );
}

/** A column named `seq` is read as one even if the mapping does not mention it. */
function seqSetting(runs: string[][]): Setting {
  const steps = runs.flatMap((run) => {
    const numbers = distinct(run.filter(isNumber).map(Number)).sort((a, b) => a - b);
    return numbers.slice(1).map((number, index) => number - numbers[index]);
  });
  const contiguous = 2 * steps.filter((step) => step === 1).length >= steps.length;
  const doubt =
    "It must count 1, 2, 3 for each symbol. If it does not, map it as event_id, and set constants.seq to ''.";
  return field('seq', 'seq', contiguous ? undefined : doubt);
}

function besideId(seq: Setting | undefined): Setting[] {
  if (seq?.doubt === undefined) return seq ? [seq] : [];
  return [
    {
      section: 'constants',
      key: 'seq',
      value: "''",
      note: 'the column seq does not count 1, 2, 3 for each symbol',
    },
  ];
}
