import { fold, isPosition, lastStep, named } from './names';
import { holdsSides } from './side';
import { cell, distinct, groupBy, isNumber, most, type Table } from './table';
import { field, type Setting } from './yaml-text';

/** A column with fewer different values than this is no id. Copies of a feed still leave a half or a third. */
const LEAST_DISTINCT_SHARE = 0.3;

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

/** `scope` are the columns of the symbol and the source. */
export function idSettings(
  table: Table,
  spare: readonly string[],
  scope: string[],
  isTrade: boolean,
): Setting[] {
  const scoped = (column: string): string[][] =>
    groupBy(
      table.rows.filter((row) => cell(row, column) !== ''),
      (row) => scope.map((each) => cell(row, each)).join('\n'),
    ).map((rows) => rows.map((row) => cell(row, column)));
  const varies = (column: string): boolean =>
    scoped(column).flatMap((values) => distinct(values)).length >=
    LEAST_DISTINCT_SHARE * table.values(column).length;
  const lettered = (isTrade ? ['i', 't', 'a'] : ['u']).flatMap((letter) =>
    spare.filter((column) => lastStep(column) === letter),
  );
  const inList = (column: string): boolean =>
    column.includes('*') || !table.columns.some((each) => each.includes('*'));
  const seq = spare.includes('seq') ? [seqSetting(scoped('seq'))] : [];
  // A quote may name the last trade, whose id is not its own.
  const usual = named(table, 'id').filter((column) => isTrade || !/trade|match|exec/i.test(lastStep(column)));
  const id = [...usual, ...lettered].find(
    (column) => spare.includes(column) && inList(column) && (column === 'event_id' || varies(column)),
  );
  if (id !== undefined)
    return [field('event_id', id), ...seq.filter(({ doubt }) => doubt === undefined), ...unsetSeq(seq)];
  if (seq.length > 0) return seq;
  const mayBeId = (column: string): boolean =>
    isPosition(column)
      ? most(table.values(column), (value) => /^\d{4,}$/.test(value))
      : /(id|no|num|number|seq|sequence|index)$/.test(fold(column)) &&
        !/order|buy|sell|bid|ask|offer/i.test(column) &&
        (isTrade || !/trade/i.test(column));
  const likely = spare.find(
    (column) => inList(column) && mayBeId(column) && table.rows.length > 1 && varies(column),
  );
  if (likely === undefined) return [];
  return [field('event_id', likely, 'Does this tell each tick from every other? If not, delete this line.')];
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

function unsetSeq(seq: Setting[]): Setting[] {
  const note = 'the column seq does not count 1, 2, 3 for each symbol';
  return seq
    .filter(({ doubt }) => doubt)
    .map(() => ({ section: 'constants', key: 'seq', value: "''", note }));
}
