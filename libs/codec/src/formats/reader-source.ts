import { compile, type TickBatch } from '@ticksieve/engine';
import type { RecordColumns } from '@ticksieve/runtime';
import { Cell } from '../mapping/cells';
import type { FieldReader } from '../mapping/field-reader';
import type { SlotMapper } from '../mapping/record-mapper';
import { Literal } from '../text/text-buffer';
import { DAMAGED } from './avro/avro-input';

/**
 * Reads the values of the rows from `from` up to `to` into the batch and the mapper's cells, and calls `onRow`
 * after each. The batch's text holds the records' bytes, moved by `shift`. Returns the first damaged row, or `to`.
 */
export type CompiledReader = (
  records: RecordColumns,
  batch: TickBatch,
  shift: number,
  from: number,
  to: number,
  onRow: ((row: number) => void) | undefined,
) => number;

export const BOOLEANS = [new Literal('false'), new Literal('true')];

/**
 * Generates the code that the Avro and Protobuf readers share: the loop over the rows, and the statements that store
 * a value. A value that needs no mapping goes straight into the batch's column, which the code calls `column` and
 * the slot's number. Every other value goes into a cell.
 *
 * No text from the schema or the settings gets into the code: only numbers, and the names of constants.
 */
export class ReaderSource {
  readonly #mapper: SlotMapper;
  readonly #direct = new Map<number, FieldReader>();
  readonly #constants: Record<string, unknown> = {};

  /** `goesStraight` says whether every value in a slot can be stored without the field's reader. */
  constructor(mapper: SlotMapper, goesStraight: (slot: number, reader: FieldReader) => boolean) {
    this.#mapper = mapper;
    for (const slot of mapper.plan.paths.keys()) {
      const reader = mapper.soleReaderOf(slot);
      if (reader === undefined || !goesStraight(slot, reader)) continue;
      this.#direct.set(slot, reader);
      mapper.handOver(reader);
    }
  }

  /** The fields that go straight into the batch, by slot. */
  get direct(): ReadonlyMap<number, FieldReader> {
    return this.#direct;
  }

  /** Puts a value in the generated code's scope, and returns its name there. */
  constant(value: unknown): string {
    const name = `k${Object.keys(this.#constants).length}`;
    this.#constants[name] = value;
    return name;
  }

  /** Returns the number of the list that a slot's `*` walks. */
  listOf(slot: number): number {
    return this.#mapper.cells.lists.findIndex(({ slots }) => slots.includes(slot));
  }

  /** Returns what a whole number that goes straight into the batch is multiplied by. */
  factorOf({ target, source }: FieldReader): number {
    return target.type === 'time' ? 10 ** Number(source.shift) : 1;
  }

  /** Returns code that stores the `n` bytes of text at `at`. */
  storeText(slot: number): string {
    return this.#direct.has(slot)
      ? `at${slot}[row] = at + shift; column${slot}[row] = n;`
      : `cells.setText(${slot}, at, n);`;
  }

  storeNumber(slot: number, value: string): string {
    return this.#direct.has(slot)
      ? `column${slot}[row] = ${value};`
      : `cells.type[${slot}] = ${Cell.Number}; cells.number[${slot}] = ${value};`;
  }

  /** Returns code that copies a `Literal`, such as the name of an enum's value, into a cell. */
  storeName(slot: number, literal: string): string {
    return `{ const name = ${literal}; cells.setCopy(${slot}, name.view, name.length); }`;
  }

  /** `readRow` reads one record. It throws `DAMAGED`, or breaks out of the loop, at a damaged one. */
  compile(
    scope: { input: unknown } & Record<string, unknown>,
    readRow: string,
    functions = '',
  ): CompiledReader {
    const { layout, cells } = this.#mapper;
    const usesCells =
      cells.lists.length > 0 ||
      layout.some((column, slot) => column !== undefined && !this.#direct.has(slot));
    const columns = [...this.#direct].map(([slot, { target }]) =>
      target.type === 'text'
        ? `const { at: at${slot}, length: column${slot} } = batch.${target.column};`
        : `const column${slot} = batch.${target.column};`,
    );
    return compile(
      { ...this.#constants, ...scope, cells, DAMAGED },
      `${functions}
      return function read(records, batch, shift, from, to, onRow) {
        const { bytes, view, valueAt, valueLength } = records;
        ${columns.join('\n')}
        input.use(bytes, view);
        cells.record = view;
        let row = from;
        try {
          for (; row < to; row++) {
            ${usesCells ? 'cells.clear();' : ''}
            ${readRow}
            if (onRow === undefined) continue;
            ${usesCells ? '' : 'cells.own.length = 0;'}
            onRow(row);
          }
        } catch (error) {
          if (error !== DAMAGED) throw error;
        }
        return row;
      };`,
    );
  }
}
