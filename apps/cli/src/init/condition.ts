import { symbolColumn } from './identity';
import { fold, quoteColumns } from './names';
import { cell, distinct, toNumber, type Row, type Table } from './table';
import { isExecType, typeWord } from './type-words';
import { literal, reference } from './yaml-text';

interface Test {
  readonly expression: string;
  readonly holds: (row: Row) => boolean;
  readonly excludes?: boolean;
}

export interface Condition {
  /** Empty where every record is read. */
  readonly expression: string;
  /** Whether it keeps out all the other rows. */
  readonly exact: boolean;
}

/** A `when` that holds for `members` and not for `others`. `prices` are the columns that only some types have. */
export function conditionFor(
  members: Table,
  others: readonly Row[],
  types: readonly string[],
  prices: readonly string[],
  isQuote: boolean,
): Condition {
  const byValue = types.flatMap((column) => valueTests(members, others, column));
  // Of tests that do equally well, one that names what is wanted also keeps out types that the sample lacks.
  const tests = [
    ...byValue.filter(({ excludes }) => !excludes),
    ...(isQuote ? eitherSide(members) : []),
    ...prices.flatMap((column): Test[] => [
      { expression: `${reference(column)} != null`, holds: (row) => cell(row, column) !== '' },
      { expression: `${reference(column)} == null`, holds: (row) => cell(row, column) === '' },
    ]),
    ...byValue.filter(({ excludes }) => excludes),
    ...prices.map((column): Test => ({
      expression: `${reference(column)} != 0`,
      holds: (row) => toNumber(cell(row, column)) !== 0,
    })),
  ].filter(({ holds }) => members.rows.every(holds));
  // Cancelled orders may come later than the sample reaches.
  const chosen = types
    .filter((column) => isExecType(column) && members.values(column).includes('F'))
    .map((column) => oneOf(column, ['4'], false));
  let left = others.filter((row) => chosen.every(({ holds }) => holds(row)));
  while (left.length > 0) {
    const [best] = tests
      .map((test) => ({ test, passed: left.filter(test.holds) }))
      .sort((a, b) => a.passed.length - b.passed.length);
    if (best === undefined || best.passed.length === left.length) break;
    chosen.push(best.test);
    left = best.passed;
  }
  return { expression: chosen.map(({ expression }) => expression).join(' && '), exact: left.length === 0 };
}

function valueTests(members: Table, others: readonly Row[], column: string): Test[] {
  const own = distinct(members.rows.map((row) => cell(row, column)));
  // A topic like publicTrade.BTCUSDT would keep out every symbol that the sample lacks.
  const symbol = symbolColumn(members);
  const namesSymbol = members.rows.some((row) => {
    const [type, name] = [cell(row, column), fold(cell(row, symbol))];
    return /[.@:]/.test(type) && fold(type).includes(name);
  });
  if (namesSymbol) return [];
  if (own.every((value) => typeWord(column, value) !== 'neutral')) return [oneOf(column, own, true)];
  const foreign = distinct(others.map((row) => cell(row, column))).filter(
    (value) => !own.includes(value) && typeWord(column, value) !== 'neutral',
  );
  return foreign.length > 0 ? [oneOf(column, foreign, false)] : [];
}

function eitherSide(members: Table): Test[] {
  const book = quoteColumns(members);
  const [bid, ask] = [book.get('bid'), book.get('ask')];
  if (bid === undefined || ask === undefined) return [];
  const expression = `(${reference(bid)} ?? ${reference(ask)}) != null`;
  return [{ expression, holds: (row) => cell(row, bid) + cell(row, ask) !== '' }];
}

function oneOf(column: string, values: readonly string[], wanted: boolean): Test {
  const name = reference(column);
  const list = `${name} in [${values.map(literal).join(', ')}]`;
  const single = `${name} ${wanted ? '==' : '!='} ${literal(values[0])}`;
  return {
    expression: values.length === 1 ? single : wanted ? list : `!(${list})`,
    holds: (row) => values.includes(cell(row, column)) === wanted,
    excludes: !wanted,
  };
}
