import type { TypedColumn } from '../files/output-columns';
import type { TextFormat } from '../input-settings';
import { csvLine, ROW_STYLES } from './row-style';

export type PlainRecord = Readonly<Record<string, string | number | null | undefined>>;

/** Lines for plain objects. JSON leaves out what a record lacks, and a double always shows that it is one. */
export function recordRows(
  format: TextFormat,
  columns: readonly TypedColumn[],
): { readonly header: string; lineOf(record: PlainRecord): string } {
  const style = ROW_STYLES[format];
  const leads = columns.map(({ name }, index) => style.lead(name, index === 0));
  const spell = (value: PlainRecord[string], { type }: TypedColumn): string => {
    if (typeof value === 'string')
      return format === 'csv' ? csvLine([value]).slice(0, -1) : JSON.stringify(value);
    if (typeof value !== 'number' || !Number.isFinite(value)) return style.nothing;
    return type === 'number' && lacksPoint(value) ? `${value}.0` : String(value);
  };
  return {
    header: style.header(columns.map(({ name }) => name)),
    lineOf(record) {
      let line = '';
      columns.forEach((column, index) => {
        const value = record[column.name];
        if (value !== undefined || !style.sparse) line += leads[index] + spell(value, column);
      });
      return format === 'csv' ? `${line}\n` : `${line}}\n`;
    },
  };
}

/** True where `String` gives neither a point nor an exponent. */
export function lacksPoint(value: number): boolean {
  return Math.floor(value) === value && Math.abs(value) < 1e21;
}
