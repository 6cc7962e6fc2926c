import { fold, isPosition, lastStep, named } from './names';
import { FEW_VALUES } from './sample';
import { holdsSides } from './side';
import { distinct, isNumber, type Table } from './table';

/** What a value in a column such as `type` says of its row. `neutral` says nothing. */
export type TypeWord = 'other' | 'quote' | 'trade' | 'neutral' | 'unknown';

const WORDS: readonly (readonly [TypeWord, RegExp])[] = [
  ['unknown', /cancel|bust|correct|break/],
  ['other', /heartbeat|subscri|status|kline|candle|markprice|funding|forceorder|^(hb|ping|pong|info|error)$/],
  ['other', /^(received|open|done|change|activate)$/],
  ['trade', /trade|match|execution|^(fills?|deals?|t|te|tu|f)$/],
  ['quote', /quote|book|ticker|bbo|depth|spread|^(q|l2.*|level2.*)$/],
  ['neutral', /^(snapshot|update|delta|partial|insert|message|data|limit|market|tick|)$/],
];

/** FIX and the Shenzhen exchange mark a cancelled order with ExecType 4. */
export function isExecType(column: string): boolean {
  return fold(lastStep(column)) === 'exectype';
}

export function typeWord(column: string, value: string): TypeWord {
  if (value === '4' && isExecType(column)) return 'other';
  const folded = fold(value);
  return WORDS.find(([, pattern]) => pattern.test(folded))?.[0] ?? 'unknown';
}

/** The columns that tell one type of row from another. */
export function typeColumns(table: Table): string[] {
  const worded = (column: string): boolean =>
    table.values(column).some((value) => value.length > 1 && /trade|quote/.test(typeWord(column, value)));
  const few = (column: string): boolean => distinct(table.values(column)).length <= FEW_VALUES;
  const usual = named(table, 'type').filter((column) =>
    // A channel or a topic may only say where a row came from, and `e` or `T` may be anything.
    /type|action|code|corr/i.test(lastStep(column))
      ? few(column)
      : worded(column) ||
        (/^(T|ev)$/.test(lastStep(column)) && !table.values(column).some(isNumber) && few(column)),
  );
  const positions = table.columns.filter(
    (column) => isPosition(column) && !column.includes('.') && worded(column),
  );
  return [...usual, ...positions].filter((column) => !holdsSides(table, column));
}

/** Of a column's values, those that probably mark a trade. Undefined where nothing suggests any. */
export function likelyTrades(table: Table, column: string, values: readonly string[]): string[] | undefined {
  if (values.some((value) => typeWord(column, value) === 'trade'))
    return values.filter((value) => typeWord(column, value) !== 'unknown');
  // In the consolidated tape, 0 is a regular trade and 1 is one that shows its corrected values.
  if (/corr/i.test(column)) return values.filter((value) => Number(value) <= 1);
  // LOBSTER numbers the events of an order, and 4 to 6 are executions.
  if (
    table.columns.some((each) => fold(each) === 'orderid') &&
    values.every((value) => /^[1-7]$/.test(value))
  )
    return values.filter((value) => /[4-6]/.test(value));
  return undefined;
}
