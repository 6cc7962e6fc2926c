import { fold, isPosition, lastStep, named } from './names';
import { FEW_VALUES } from './sample';
import { distinct, most, type Table } from './table';
import { computedField, field, quote, reference, type Setting } from './yaml-text';

/** The mapping reads these by itself. */
const STANDARD = /^(b|s|buy|sell|unknown)$/i;
// Protobuf's enums repeat their own name, as in SIDE_BUY.
const PLAIN =
  /^(\w*side_(buy|sell|unspecified|unknown)|n|none|na|n\/a|-|neutral|buyer|seller|bought|sold|买盘?|卖盘?|中性盘?)$/i;
const BUYS = /^(\w+_buy|b|buy\w*|bought|bid|1|\+1|true|买.*)$/i;
const SELLS = /^(\w+_sell|s|sell\w*|sold|a|ask|offer|2|-1|false|卖.*)$/i;

export function holdsSides(table: Table, column: string): boolean {
  return most(table.values(column), (value) => /^(b|s|buy|sell|[买卖]盘?|中性盘?)$/i.test(value));
}

export function isSell(value: string): boolean {
  return SELLS.test(value);
}

/** The settings that give the aggressor's side, if any column tells it. */
export function sideSettings(table: Table): Setting[] {
  const few = (column: string): boolean => distinct(table.values(column)).length <= FEW_VALUES;
  const usual = named(table, 'side').find(few);
  if (usual !== undefined && /taker|aggress/i.test(usual)) return spelled(table, usual, false);
  const flag = flagSetting(table, 'buyerIsMaker', "'SELL' : 'BUY'");
  if (flag) return [{ ...flag, note: 'a buyer who made the market was hit by a seller' }];
  const hinted = (each: string): boolean =>
    /side|aggress|maker|taker|initiator/i.test(lastStep(each)) &&
    most(table.values(each), (value) => BUYS.test(value) || SELLS.test(value));
  const column = usual ?? table.columns.find((each) => holdsSides(table, each));
  if (column === undefined) {
    const taker = flagSetting(table, 'buyerIsTaker', "'BUY' : 'SELL'");
    const other = table.columns.find(hinted);
    return taker ? [taker] : other ? spelled(table, other, /maker/i.test(other)) : [];
  }
  if (/maker|passive|resting/i.test(column)) return spelled(table, column, true);
  // Feeds that name the resting order, and Coinbase's with their product_id, mostly give that order's side.
  const sign = table.columns.find((each) =>
    /^(maker(order)?id|orderid|productid)$/.test(fold(lastStep(each))),
  );
  if (sign !== undefined && !table.columns.some((each) => each.startsWith('event_time'))) {
    const doubt = `Beside ${quote(sign)} this is often the maker's side, so it is inverted here. If it is the aggressor's, swap BUY and SELL.`;
    return spelled(table, column, true, doubt);
  }
  const [side, ...values] = spelled(table, column, false);
  const evident = usual !== undefined || isPosition(column) || /^(s|type)$/i.test(lastStep(column));
  return [{ ...side, doubt: evident ? undefined : "Is this the aggressor's side?" }, ...values];
}

function flagSetting(
  table: Table,
  meaning: 'buyerIsMaker' | 'buyerIsTaker',
  sides: string,
): Setting | undefined {
  const column = named(table, meaning).find((each) =>
    most(table.values(each), (value) => /^(true|false|t|f|y|n|yes|no|0|1)$/i.test(value)),
  );
  if (column === undefined) return undefined;
  const letters = table.values(column).some((value) => /^(t|f|y|n|yes|no)$/i.test(value));
  const test = letters ? " in ['t', 'T', 'y', 'Y', 'yes', 'Yes', 'YES']" : '';
  return computedField('side', `${reference(column)}${test} ? ${sides}`, [column]);
}

function spelled(table: Table, column: string, inverted: boolean, doubt?: string): Setting[] {
  const seen = distinct(table.values(column));
  // The sample may happen to have only one side.
  const pairs = ['buy sell', 'Buy Sell', 'BUY SELL', 'b s', 'B S', 'SIDE_BUY SIDE_SELL'].map((pair) =>
    pair.split(' '),
  );
  const partners = pairs.filter((pair) => pair.some((word) => seen.includes(word))).flat();
  const spellings = distinct([...seen, ...partners]).filter((value) => inverted || !STANDARD.test(value));
  if (spellings.length === 0) return [field('side', column)];
  const meaning = (value: string): string =>
    !BUYS.test(value) && !SELLS.test(value) ? 'UNKNOWN' : BUYS.test(value) === inverted ? 'SELL' : 'BUY';
  const question = seen.some((value) => /^(bid|ask)$/i.test(value))
    ? 'Are these rows trades, and not levels of a book? If so, was the aggressor of each a BUY or a SELL?'
    : 'Was the aggressor of each a BUY, a SELL or UNKNOWN?';
  const settled = spellings.every((value) => STANDARD.test(value) || PLAIN.test(value));
  return [
    field('side', column),
    {
      section: 'values',
      key: 'side',
      value: `{ ${spellings.map((value) => `${quote(value)}: ${meaning(value)}`).join(', ')} }`,
      doubt: doubt ?? (settled ? undefined : question),
    },
  ];
}
