/** The values of one tick by column or path. An empty value is absent. */
export type Row = ReadonlyMap<string, string>;

const NUMBER = /^[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?$/i;
/** A few bad rows do not change what a column is. */
const MOST = 0.9;

export function toNumber(text: string): number {
  return NUMBER.test(text) ? Number(text.replace(',', '.')) : NaN;
}

export function isNumber(text: string): boolean {
  return NUMBER.test(text);
}

export function most<T>(items: readonly T[], test: (item: T) => boolean): boolean {
  return items.length > 0 && items.filter(test).length >= Math.floor(MOST * items.length + 0.5);
}

export function cell(row: Row, column: string | undefined): string {
  return (column === undefined ? undefined : row.get(column)) ?? '';
}

export function distinct<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.get(key)?.push(item) === undefined) groups.set(key, [item]);
  }
  return [...groups.values()];
}

/** Rows, read by column. */
export class Table {
  /** The columns that have a value in some row. */
  readonly columns: readonly string[];
  readonly #values = new Map<string, string[]>();

  constructor(readonly rows: readonly Row[]) {
    for (const row of rows) {
      for (const [column, value] of row)
        if (value !== '' && this.#values.get(column)?.push(value) === undefined)
          this.#values.set(column, [value]);
    }
    this.columns = [...this.#values.keys()];
  }

  /** Returns a column's values, without the empty ones. */
  values(column: string): readonly string[] {
    return this.#values.get(column) ?? [];
  }

  numbers(column: string): number[] {
    return this.values(column).map(toNumber).filter(Number.isFinite);
  }

  isNumeric(column: string): boolean {
    return 2 * this.numbers(column).length > this.values(column).length;
  }
}
