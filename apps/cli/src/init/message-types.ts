import { KIND_NAMES } from '@ticksieve/engine';
import { numberPositions } from './amounts';
import { conditionFor } from './condition';
import { quoteColumns, tradeColumns } from './names';
import type { TickRow } from './rows';
import { FEW_VALUES } from './sample';
import { saleConditionDoubt } from './sale-conditions';
import { cell, distinct, groupBy, most, Table, toNumber } from './table';
import { likelyTrades, typeColumns, typeWord } from './type-words';
import { quote, quoteAll, reference, type Setting } from './yaml-text';

/** `mixed` rows have a `kind` column in ticksieve's own words. */
export type Role = 'trade' | 'quote' | 'mixed';

/** The rows that one mapping reads. */
export interface MessageType {
  readonly role: Role;
  readonly table: Table;
  readonly when?: Setting;
}

interface Reading {
  readonly role: Role;
  /** The column of the price, or of the bid. */
  readonly price: string;
}

interface Group extends Reading {
  readonly rows: readonly TickRow[];
  readonly doubt?: string;
  /** A column that tells these rows from others, although its name does not say so. */
  readonly mark?: string;
}

type Book = ReturnType<typeof quoteColumns>;

const MOST_TYPES = 8;

const tableOf = (rows: readonly TickRow[]): Table => new Table(rows.map(({ cells }) => cells));

/** Sorts the rows into trades, quotes and the rest, and finds the `when` of each type of tick. */
export function messageTypes(rows: readonly TickRow[]): MessageType[] {
  const all = tableOf(rows);
  const kinds: readonly string[] = KIND_NAMES;
  if (most(all.values('kind'), (kind) => kinds.includes(kind.toUpperCase())))
    return [{ role: 'mixed', table: all }];
  const types = typeColumns(all);
  const book = quoteColumns(all);
  const groups = groupRows(rows, types, book).map((group) => withoutSecondType(neverTraded(group), types));
  if (groups.length === 0) return [{ role: 'trade', table: all, when: noTicksDoubt(all, types) }];
  const kept = groups.slice(0, MOST_TYPES);
  const read = new Set(kept.flatMap((group) => group.rows));
  return kept.map((group) => {
    const own = new Set(group.rows);
    const { list } = group.rows[0];
    const table = tableOf(group.rows);
    const others = rows.filter(
      (row) =>
        !own.has(row) &&
        !(list !== undefined && row.cells.has(list)) &&
        (read.has(row) || !isBrokenTick(row, group, table, types)),
    );
    const { expression, exact } = conditionFor(
      table,
      others.map(({ cells }) => cells),
      group.mark === undefined ? types : [...types, group.mark],
      distinct([group.price, ...kept.map(({ price }) => price)]),
      group.role === 'quote',
    );
    const doubt =
      group.doubt ??
      group.rows.find((row) => row.doubt)?.doubt ??
      (groups.length > MOST_TYPES ? 'The sample has more layouts than are mapped here.' : undefined) ??
      (exact ? undefined : 'Rows of another type pass this too. What tells them apart?') ??
      bookDoubt(group, table, types, kept) ??
      (group.role === 'trade' ? saleConditionDoubt(table) : undefined);
    const note = `${group.rows.length} of ${rows.length} sampled rows`;
    const when = { key: 'when', value: quote(expression || 'true'), note, doubt };
    return { role: group.role, table, when: expression || doubt ? when : undefined };
  });
}

function groupRows(rows: readonly TickRow[], types: readonly string[], book: Book): Group[] {
  const shapeOf = ({ cells }: TickRow): string =>
    [
      ...[...cells.keys()].filter((column) => cells.get(column) !== ''),
      ...types.map((column) => typeWord(column, cell(cells, column))),
    ].join('\n');
  const readings = new Map<TickRow, Reading>();
  for (const shape of groupBy(rows, shapeOf)) {
    const reading = readingOf(tableOf(shape), types, book);
    if (reading) for (const row of shape) readings.set(row, reading);
  }
  return groupBy(
    rows.filter((row) => readings.has(row)),
    (row) => JSON.stringify(readings.get(row)),
  )
    .map((members) => ({ ...(readings.get(members[0]) as Reading), rows: members }))
    .sort((a, b) => b.role.localeCompare(a.role) || b.rows.length - a.rows.length);
}

/** For rows that all have the same columns and type words. */
function readingOf(table: Table, types: readonly string[], usualBook: Book): Reading | undefined {
  const words = types.map((column) => typeWord(column, cell(table.rows[0], column)));
  if (words.includes('other')) return undefined;
  const book = quoteColumns(table);
  const positions = numberPositions(table);
  const position = positions.length >= 2 ? positions[0] : undefined;
  // A row with only an ask belongs with those that have a bid too.
  const ask = book.get('ask');
  const bid =
    book.get('bid') ?? (ask && ask === usualBook.get('ask') ? usualBook.get('bid') : undefined) ?? ask;
  const [price] = tradeColumns(table, 'price');
  const sized = tradeColumns(table, 'qty').length + tradeColumns(table, 'totalQty').length > 0;
  const isQuote = words.includes('trade') ? false : words.includes('quote') || (bid && !(price && sized));
  const column = (isQuote ? bid : price) ?? position;
  return column === undefined ? undefined : { role: isQuote ? 'quote' : 'trade', price: column };
}

/** A tick that lacks its price is to be rejected, so no `when` should hide it. */
function isBrokenTick({ cells }: TickRow, group: Group, table: Table, types: readonly string[]): boolean {
  const shared = table.columns.filter((column) => !column.startsWith('$') && cell(cells, column) !== '');
  return (
    group.mark === undefined &&
    Number.isNaN(toNumber(cell(cells, group.price))) &&
    2 * shared.length > table.columns.length &&
    types.every((column) => cell(cells, column) === '' || table.values(column).includes(cell(cells, column)))
  );
}

/** A feed of currencies has columns for a last trade, and fills them with 0. */
function neverTraded(group: Group): Group {
  const table = tableOf(group.rows);
  const bid = quoteColumns(table).get('bid');
  const traded = table.numbers(group.price).some(Boolean);
  return group.role === 'trade' && bid !== undefined && !traded
    ? { ...group, role: 'quote', price: bid }
    : group;
}

/** Orders and their cancellations often have a trade's columns. A type or a price of 0 gives them away. */
function withoutSecondType(group: Group, types: readonly string[]): Group {
  if (group.role !== 'trade') return group;
  const table = tableOf(group.rows);
  const priced = group.rows.filter(({ cells }) => toNumber(cell(cells, group.price)) !== 0);
  const valuesIn = (rows: readonly TickRow[], column: string): string[] =>
    distinct(rows.map(({ cells }) => cell(cells, column)));
  for (const column of types) {
    const values = valuesIn(group.rows, column);
    const unknown = values.filter((value) => typeWord(column, value) === 'unknown');
    if (values.length < 2 || unknown.length === 0) continue;
    const kept = likelyTrades(table, column, values) ?? valuesIn(priced, column);
    const rows = group.rows.filter(({ cells }) => kept.includes(cell(cells, column)));
    const doubt = `${quote(column)} is one of ${quoteAll(values)}. Which are trades?`;
    if (rows.length > 0 && rows.length < group.rows.length) return { ...group, rows, doubt };
    return { ...group, doubt: `${doubt} Keep those, as in: ${quote(`${reference(column)} in ['A', 'B']`)}` };
  }
  if (priced.length === 0 || priced.length === group.rows.length) return group;
  const zeros = group.rows.filter(({ cells }) => toNumber(cell(cells, group.price)) === 0);
  const mark = table.columns.find((column) => {
    const [own, other] = [valuesIn(priced, column), valuesIn(zeros, column)];
    const few = own.length + other.length <= Math.min(FEW_VALUES, group.rows.length / 2);
    return (
      few && column !== group.price && !table.isNumeric(column) && !own.some((value) => other.includes(value))
    );
  });
  const doubt = `${zeros.length} sampled rows have a price of 0, and are left out here. Are they trades?`;
  return { ...group, rows: priced, mark, doubt };
}

function bookDoubt(
  group: Group,
  table: Table,
  types: readonly string[],
  all: readonly Group[],
): string | undefined {
  if (group.role !== 'quote') return undefined;
  const changes = types.some((column) =>
    table.values(column).some((word) => /update|delta|diff/i.test(word)),
  );
  if (changes && /\.0\./.test(group.price))
    return 'These may be changes to the book, whose first level is not the best. Are they whole books?';
  const traded =
    tradeColumns(table, 'price').some((column) => table.numbers(column).some(Boolean)) &&
    tradeColumns(table, 'qty').length > 0;
  return traded && all.length === 1
    ? 'These rows have a last trade too, and are read as quotes. For trades, map price and qty, and delete kind.'
    : undefined;
}

function noTicksDoubt(table: Table, types: readonly string[]): Setting | undefined {
  const column = types.find((each) => table.values(each).some((value) => typeWord(each, value) !== 'trade'));
  if (column === undefined) return undefined;
  const values = quoteAll(distinct(table.values(column)).slice(0, FEW_VALUES));
  return { key: 'when', value: 'true', doubt: `${quote(column)} is one of ${values}. Which are trades?` };
}
