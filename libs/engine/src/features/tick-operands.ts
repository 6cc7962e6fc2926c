import type { Operand } from '../expression';
import { FIELDS, type ExtraField } from '../tick/fields';
import { QUOTE_COLUMNS } from '../windows/inputs';

const OWN_NAMES = ['price', 'qty', 'side', 'kind', 'source', 'party', 'event_time_us'];

/** What an expression can name of a tick, as code over `batch`, `row`, `run` and `step`. */
export function tickOperands(extra: readonly ExtraField[] = []): ReadonlyMap<string, Operand> {
  const number = (code: string): Operand => ({ type: 'number', code });
  const inColumn = (type: string, column: string): Operand =>
    type === 'text'
      ? { type, view: 'batch.textView', at: `${column}.at[row]`, length: `${column}.length[row]` }
      : number(`${column}[row]`);
  const operands = new Map<string, Operand>();
  for (const field of FIELDS.filter(({ name }) => OWN_NAMES.includes(name))) {
    const column = `batch.${field.column}`;
    operands.set(
      field.name,
      field.type === 'word'
        ? { type: 'word', code: `${column}[row]`, words: field.words }
        : inColumn(field.type, column),
    );
  }
  for (const [name, column] of Object.entries(QUOTE_COLUMNS))
    operands.set(name, number(`run.${column}[step]`));
  extra.forEach(({ name, type }, index) =>
    operands.set(name, inColumn(type, `batch.extraColumns[${index}]`)),
  );
  return operands;
}

/** Code that is true where the tick lacks the field. */
export function absenceOf(operand: Operand): string {
  if (operand.type === 'text') return `${operand.length} === 0`;
  return operand.type === 'number' ? `Number.isNaN(${operand.code})` : 'false';
}
