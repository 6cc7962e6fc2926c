import { FEW_VALUES } from './sample';
import { distinct, type Table } from './table';
import { literal, quote, quoteAll, reference } from './yaml-text';

/** A column with a name like `Sale Condition`, or the items of a list. Polygon and Alpaca call theirs `c`. */
const CONDITIONS = /cond(ition)?s?(\.\d+)?$|(^|\.)c\.\d+$/i;

/** Some conditions mark what is no new trade, such as the official close. Only the vendor's manual says which. */
export function saleConditionDoubt(table: Table): string | undefined {
  const columns = table.columns.filter((column) => CONDITIONS.test(column));
  const codes = distinct(columns.flatMap((column) => table.values(column)));
  if (codes.length === 0) return undefined;
  const list = columns[0].replace(/\.\d+$/, '');
  const example = quote(`!has(${reference(list)}, ${literal(codes[0].split(/[, ]/)[0])})`);
  const seen = quoteAll(codes.slice(0, FEW_VALUES));
  return `Trades have the conditions ${seen}. Do all count? Leave one out as in: ${example}`;
}
