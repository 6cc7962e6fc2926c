import type { SampleValue } from '@ticksieve/codec';
import { quoteColumns, tradeColumns } from './names';
import { Table, type Row } from './table';
import { epochUnit } from './time-forms';
import { quote } from './yaml-text';

export type Envelope = Readonly<Record<'$key' | '$timestamp', string>>;

/** A record, or one element of its list of ticks together with what is around that list. */
export interface TickRow {
  readonly cells: Row;
  /** The path of the list. */
  readonly list?: string;
  readonly doubt?: string;
}

interface List {
  readonly path: string;
  readonly elements: readonly SampleValue[];
  /** A list around this one has further elements, which no mapping can reach. */
  readonly partial: boolean;
}

const MOST_POSITIONS = 16;
const BOOK = /(^|\.)(bids?|asks?|offers?|levels|[ab]s?)$/i;
/** Blocks that describe the ticks or sum them up. */
const ASIDE = /(^|\.)(schema|snapshot|summary|stats|before|prev\w*|recent\w*|history)(\.|$)/i;

const join = (path: string, step: string | number): string => (path === '' ? `${step}` : `${path}.${step}`);

/** One row for each tick that the record may hold. */
export function rowsOf(record: SampleValue, envelope?: Envelope): TickRow[] {
  const around = (list?: string): Map<string, string> =>
    flatten(record, '', new Map(Object.entries(envelope ?? {})), list);
  const whole = around();
  const own = new Map([...whole].filter(([path]) => !ASIDE.test(path)));
  const lists = listsIn(record, '', false).filter(holdsTicks);
  if (lists.length === 0) return [{ cells: own.size === whole.size || !isTick(own) ? whole : own }];
  const main = lists.filter(({ path }) => !ASIDE.test(path));
  if (main.length === 0 && isTick(own)) return [{ cells: own }];
  const trades = main.filter(({ path }) => /trade|deal|fill|exec/i.test(path));
  const [list, rival] = [trades, main, lists].find((some) => some.length > 0) ?? lists;
  const doubt = list.partial
    ? `Only the first of several lists like ${quote(list.path)} is read, because * walks one list.`
    : rival || (trades.length === 0 && isTrade(new Table([own])))
      ? `${rival ? quote(rival.path) : 'The record itself'} looks like ticks too. Which are the trades?`
      : undefined;
  const outer = [...around(list.path)].filter(([path]) => !ASIDE.test(path));
  return list.elements.map((element) => ({
    cells: flatten(element, join(list.path, '*'), new Map(outer)),
    list: list.path,
    doubt,
  }));
}

function isRecordList(value: SampleValue): boolean {
  return Array.isArray(value) && value.length > 0 && value.every((item) => typeof item !== 'string');
}

/** Of a list of records, only the best level of a book and the way to `list` are followed. */
function flatten(
  value: SampleValue,
  path: string,
  cells: Map<string, string>,
  list?: string,
): Map<string, string> {
  if (typeof value === 'string') return cells.set(path, value);
  if (path === list) return cells;
  if (!Array.isArray(value)) for (const [key, inner] of value) flatten(inner, join(path, key), cells, list);
  else if (value.length === 0) cells.set(path, '');
  else if (!isRecordList(value))
    value.slice(0, MOST_POSITIONS).forEach((item, index) => flatten(item, join(path, index), cells, list));
  else if (BOOK.test(path) || list?.startsWith(join(path, '0.')))
    flatten(value[0], join(path, 0), cells, list);
  return cells;
}

function listsIn(value: SampleValue, path: string, partial: boolean): List[] {
  if (typeof value === 'string' || BOOK.test(path)) return [];
  if (!Array.isArray(value) || !isRecordList(value))
    return [...value.entries()].flatMap(([key, inner]) => listsIn(inner, join(path, key), partial));
  const list = { path, elements: value, partial };
  return holdsTicks(list) ? [list] : listsIn(value[0], join(path, 0), partial || value.length > 1);
}

function holdsTicks({ elements }: List): boolean {
  const table = new Table(elements.map((element) => flatten(element, '', new Map())));
  const timed = table.columns.some((column) => epochUnit(table.values(column)) !== undefined);
  const numbers = table.columns.filter((column) => table.isNumeric(column));
  return hasPrices(table) || (timed && numbers.length >= 3);
}

function isTrade(table: Table): boolean {
  return tradeColumns(table, 'price').length > 0 && tradeColumns(table, 'qty').length > 0;
}

function hasPrices(table: Table): boolean {
  return tradeColumns(table, 'price').length > 0 || quoteColumns(table).size > 0;
}

function isTick(cells: Row): boolean {
  return hasPrices(new Table([cells]));
}
