import { fold, isPosition, lastStep, parentOf, quoteColumns, tradeColumns, type BookField } from './names';
import { isSell, sideSettings } from './side';
import { cell, distinct, groupBy, most, toNumber, type Table } from './table';
import { epochUnit } from './time-forms';
import { computedField, field, missingField, quote, reference, type Setting } from './yaml-text';

const BY_POSITION = 'A position has no name to go by. Is this the right one?';
/** Whole prices from here on may be in cents, or in smaller parts. */
const LEAST_SCALED = 1000;
const LARGELY_SCALED = 100_000;
/** Some feeds send the largest number that they can for no price. */
const NO_PRICE = 1e18;
/** With a smaller share of negative sizes, they may be reversals and not sells. */
const LEAST_SELLS = 0.2;
/** Sizes can rise this often by chance. */
const CHANCE_RISES = 8;

/** In an array record, the numbers beside its time. Of three whole ones, the first is taken for an id. */
export function numberPositions(table: Table): string[] {
  const positions = table.columns.filter((column) => isPosition(column) && table.isNumeric(column));
  const time = positions.findLast((column) => epochUnit(table.values(column)));
  if (time === undefined) return [];
  const others = positions.filter(
    (column) => parentOf(column) === parentOf(time) && !epochUnit(table.values(column)),
  );
  const fractions = others.filter((column) => table.values(column).some((value) => value.includes('.')));
  return fractions.length >= 2 ? fractions : others.length > 2 ? others.slice(1) : others;
}

export function tradeSettings(table: Table, symbol: string | undefined): Setting[] {
  const sides = sideSettings(table);
  const [price, rival] = tradeColumns(table, 'price');
  if (price !== undefined) {
    const setting = priceSetting(table, 'price', price);
    const alike = rival !== undefined && lastStep(rival) === lastStep(price) && !price.includes('*');
    const doubt = alike
      ? `${quote(rival)} is a price too. Are this and the fields beside it the trade's?`
      : undefined;
    return [{ ...setting, doubt: setting.doubt ?? doubt }, ...sizeSettings(table, symbol, sides)];
  }
  const signed = (column: string): number => Number(table.numbers(column).some((value) => value < 0));
  const [first, second] = numberPositions(table)
    .slice(0, 2)
    .sort((a, b) => signed(a) - signed(b));
  if (second === undefined) return [missingField('price'), ...sizeSettings(table, symbol, sides)];
  const [qty, ...rest] = signedSize(table, second, sides);
  return [field('price', first, BY_POSITION), { ...qty, doubt: BY_POSITION }, ...rest];
}

export function quoteSettings(table: Table): Setting[] {
  const columns = quoteColumns(table);
  const [bid, ask] = numberPositions(table);
  if (columns.size === 0 && ask !== undefined)
    return [field('bid', bid, BY_POSITION), field('ask', ask, BY_POSITION)];
  const sized = columns.has('bid_qty') || columns.has('ask_qty');
  const fields: BookField[] = sized ? ['bid', 'bid_qty', 'ask', 'ask_qty'] : ['bid', 'ask'];
  return fields.map((name) => {
    const column = columns.get(name);
    if (column === undefined) return missingField(name);
    return name.endsWith('_qty') ? field(name, column) : priceSetting(table, name, column);
  });
}

function priceSetting(table: Table, name: string, column: string): Setting {
  const prices = table.numbers(column).filter((price) => price > 0 && price < NO_PRICE);
  const median = prices.sort((a, b) => a - b)[prices.length >> 1];
  const whole = table.values(column).every((value) => /^-?\d+$/.test(value) || toNumber(value) >= NO_PRICE);
  const standard = column === name && table.columns.some((each) => each.startsWith('event_time_'));
  const power = /(?:_e|[a-z]E)(\d)$/.exec(column)?.[1];
  const scaled = whole && (power !== undefined || median >= (standard ? LARGELY_SCALED : LEAST_SCALED));
  const factor = power ? 10 ** Number(power) : median >= 1e9 ? 1e9 : median >= LARGELY_SCALED ? 1e4 : 1;
  const price = scaled ? `${reference(column)} / ${factor}` : reference(column);
  const doubt = scaled
    ? 'Every price is a whole number. If they are scaled, divide by the right factor, and otherwise by 1.'
    : undefined;
  if (table.numbers(column).some((each) => each >= NO_PRICE))
    return computedField(name, `${reference(column)} < 1e18 ? ${price} : null`, [column], doubt);
  return scaled ? computedField(name, price, [column], doubt) : field(name, column);
}

function sizeSettings(table: Table, symbol: string | undefined, sides: Setting[]): Setting[] {
  const [qty] = tradeColumns(table, 'qty').filter((column) => column !== symbol);
  const [total] = tradeColumns(table, 'totalQty');
  if (total !== undefined && (qty === undefined || /amount/i.test(qty)))
    return [field('total_qty', total), ...sides];
  if (qty === undefined) return [missingField('qty'), ...sides];
  if (!onlyRises(table, qty, symbol)) return signedSize(table, qty, sides);
  const doubt =
    "It only rises, like the day's running volume. If it is each trade's size, rename this line to qty.";
  return [field('total_qty', qty, doubt), ...sides];
}

/**
 * Whether a column is a running total. Copies may repeat a total, a new day starts it again, and a few ticks come late.
 */
function onlyRises(table: Table, column: string, symbol: string | undefined): boolean {
  let [rises, falls, restarts] = [0, 0, 0];
  const symbols = groupBy(table.rows, (row) => cell(row, symbol));
  for (const rows of symbols) {
    const all = rows.map((row) => toNumber(cell(row, column))).filter((total) => total > 0);
    const changes = all.filter((total, index) => total !== all[index - 1]);
    const totals = distinct(changes);
    // Sizes keep coming back to the same few values.
    if (changes.length > 3 * totals.length) return false;
    totals.slice(1).forEach((total, index) => {
      if (total > totals[index]) rises++;
      else if (total < totals[index] / 2) restarts++;
      else falls++;
    });
  }
  const suspect = /^(vol|volume|成交量)$/.test(fold(lastStep(column)));
  const allowedRestarts = suspect && rises >= 2 * symbols.length ? symbols.length : 0;
  return (
    rises >= (suspect ? 1 : CHANCE_RISES) && falls + Math.max(restarts - allowedRestarts, 0) <= rises / 10
  );
}

function signedSize(table: Table, column: string, sides: Setting[]): Setting[] {
  const sizes = table.numbers(column);
  const negative = sizes.filter((size) => size < 0).length;
  if (negative === 0) return [field('qty', column), ...sides];
  const size = reference(column);
  const side = sides[0]?.columns?.[0];
  const signIsSide =
    side === undefined
      ? negative >= LEAST_SELLS * sizes.length
      : most(
          table.rows.filter((row) => toNumber(cell(row, column)) < 0 || isSell(cell(row, side))),
          (row) => toNumber(cell(row, column)) < 0 && isSell(cell(row, side)),
        );
  const doubt = signIsSide ? undefined : `Is a negative ${quote(column)} a sell? If not, map it without abs.`;
  const qty = computedField('qty', `abs(${size})`, [column], doubt);
  return [qty, ...(side ? sides : [computedField('side', `${size} < 0 ? 'SELL' : 'BUY'`, [column], doubt)])];
}
