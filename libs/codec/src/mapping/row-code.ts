import { compile, DecimalReader, type TickBatch } from '@ticksieve/engine';
import { Cell, type Cells } from './cells';
import type { Fault } from './fault';
import type { FieldReader } from './field-reader';

/** Fills a row's fields from the cells, and returns the first fault. */
export type ReadRow = (batch: TickBatch, row: number) => Fault | undefined;

const decimals = new DecimalReader();

/**
 * Compiles the calls of these readers, in their order. A field with one source, whose value lies in the record and is
 * plainly written, goes straight into its column. Every other value is left to the field's reader.
 */
export function compileRow(readers: readonly FieldReader[], cells: Cells): ReadRow {
  const scope: Record<string, unknown> = { cells, decimals };
  const fields = readers.map((reader, index) => {
    const { onlySlot: slot, target, binding, yieldsToQty } = reader;
    scope[`reader${index}`] = reader;
    if (target.type === 'word') scope[`words${index}`] = target.words.common;
    const ask = `{ const found = reader${index}.read(batch, row); fault ??= found; }`;
    if (slot < 0) return ask;
    const askIfPresent = `if (type[${slot}] !== ${Cell.Absent}) ${ask}`;
    if (binding.extra !== undefined || yieldsToQty || target.type === 'time') return askIfPresent;
    const [column, from, length] = [`batch.${target.column}`, `at[${slot}]`, `length[${slot}]`];
    const store = {
      text: `if (shift === undefined) batch.setBytes(${column}, row, record, ${from}, ${length});
        else { ${column}.at[row] = ${from} + shift; ${column}.length[row] = ${length}; }`,
      number: `if (!decimals.read(record, ${from}, ${from} + ${length}, ${column}, row)) ${ask}`,
      word: `const code = words${index}.get(record, ${from}, ${length});
        if (code !== undefined) ${column}[row] = code; else ${ask}`,
    }[target.type];
    return `if (type[${slot}] === ${Cell.Text}) { ${store} } else ${askIfPresent}`;
  });
  return compile(
    scope,
    `const { type, at, length } = cells;
    return function readRow(batch, row) {
      const { record, shift } = cells;
      let fault;
      ${fields.join('\n')}
      return fault;
    };`,
  );
}
