import {
  compile,
  RECORD_FIELDS,
  WRITTEN_FIELDS,
  type CarriedField,
  type ExtraField,
  type Results,
  type TextColumn,
  type TickBatch,
} from '@ticksieve/engine';
import type { TextFormat } from '../input-settings';
import { lacksPoint } from './record-rows';
import { ROW_STYLES, type RowStyle } from './row-style';
import { Literal, type TextBuffer } from './text-buffer';

export type Cause = 'tick' | 'idle';

/** `pointed` writes a whole double as `5.0`, so that a reader that guesses types from the first rows gets a double. */
type Doubles = 'shortest' | 'pointed';

const POINT_ZERO = new Literal('.0');

/** Each `write` appends one whole line. */
export interface TickRows {
  readonly header: string;
  write(out: TextBuffer, batch: TickBatch, row: number): void;
}

export interface FeatureRows {
  readonly header: string;
  write(out: TextBuffer, batch: TickBatch, results: Results, row: number, cause?: Cause): void;
}

/** One column of an output. `absent` is all that is written for a row with no value in it. */
class Column {
  readonly #style: RowStyle;
  readonly #leadText: string;
  readonly #lead: Literal;
  readonly #absent: Literal;

  constructor(style: RowStyle, name: string, first: boolean, sparse: boolean) {
    this.#style = style;
    this.#leadText = style.lead(name, first);
    this.#lead = new Literal(this.#leadText);
    this.#absent = new Literal(sparse ? '' : this.#leadText + style.nothing);
  }

  text(out: TextBuffer, batch: TickBatch, column: TextColumn, row: number): void {
    if (column.length[row] === 0) return out.literal(this.#absent);
    out.literal(this.#lead);
    this.#style.text(out, batch, column, row);
  }

  number(out: TextBuffer, column: Float64Array, index: number): void {
    if (!Number.isFinite(column[index])) return out.literal(this.#absent);
    out.literal(this.#lead);
    out.number(column, index);
  }

  pointed(out: TextBuffer, column: Float64Array, index: number): void {
    this.number(out, column, index);
    if (lacksPoint(column[index])) out.literal(POINT_ZERO);
  }

  nothing(out: TextBuffer): void {
    out.literal(this.#absent);
  }

  words(values: readonly string[]): Literal[] {
    return values.map((value) => new Literal(this.#leadText + this.#style.word(value)));
  }
}

/** The batches have these extra fields, which follow the tick's own. */
export function tickRows(
  format: TextFormat,
  extra: readonly ExtraField[] = [],
  doubles: Doubles = 'shortest',
): TickRows {
  const double = doubles === 'pointed' ? 'pointed' : 'number';
  const style = ROW_STYLES[format];
  const fields = [...WRITTEN_FIELDS, ...extra];
  const columns = fields.map(
    ({ name }, index) => new Column(style, name, index === 0, style.sparse && index > 0),
  );
  const words = WRITTEN_FIELDS.map((field, index) =>
    columns[index].words('words' in field ? field.words : []),
  );
  const steps = WRITTEN_FIELDS.map(({ type, column }, index) => {
    if (type === 'word') return `out.literal(words[${index}][batch.${column}[row]]);`;
    if (type === 'text') return `columns[${index}].text(out, batch, batch.${column}, row);`;
    return `columns[${index}].${type === 'amount' ? double : 'number'}(out, batch.${column}, row);`;
  });
  const extraSteps = extra.map(({ type }, index) => {
    const [column, values] = [`columns[${WRITTEN_FIELDS.length + index}]`, `batch.extraColumns[${index}]`];
    return type === 'text'
      ? `${column}.text(out, batch, ${values}, row);`
      : `${column}.${double}(out, ${values}, row);`;
  });
  return {
    header: style.header(fields.map(({ name }) => name)),
    write: compile(
      { columns, words, ending: style.ending },
      `return function write(out, batch, row) {
        ${[...steps, ...extraSteps].join('\n')}
        out.literal(ending);
      };`,
    ),
  };
}

export function featureRows(
  format: TextFormat,
  names: readonly string[],
  carry: readonly CarriedField[] = [],
  doubles: Doubles = 'shortest',
): FeatureRows {
  const pointed = doubles === 'pointed';
  const style = ROW_STYLES[format];
  const header = [...RECORD_FIELDS, ...names];
  const [symbol, id, time, asOf, causeColumn, ...features] = header.map(
    (name, index) => new Column(style, name, index === 0, false),
  );
  const [tick, idle] = causeColumn.words(['tick', 'idle']);
  const carried = carry.map(({ name }) => new Column(style, name, false, false));
  const words = carry.map((field, index) => carried[index].words(field.type === 'word' ? field.words : []));
  return {
    header: style.header([...header, ...carry.map(({ name }) => name)]),
    write(out, batch, results, row, cause = 'tick') {
      symbol.text(out, batch, batch.symbol, row);
      id.text(out, batch, batch.eventId, row);
      time.number(out, batch.timeUs, row);
      asOf.number(out, results.asOfUs, row);
      out.literal(cause === 'tick' ? tick : idle);
      const first = row * results.featureCount;
      for (let i = 0; i < features.length; i++) {
        if (pointed) features[i].pointed(out, results.features, first + i);
        else features[i].number(out, results.features, first + i);
      }
      for (let i = 0; i < carry.length; i++) {
        const field = carry[i];
        if (cause !== 'tick') carried[i].nothing(out);
        else if (field.type === 'word') out.literal(words[i][field.columnOf(batch, results)[row]]);
        else if (field.type === 'text') carried[i].text(out, batch, field.columnOf(batch, results), row);
        else if (pointed && field.type === 'number')
          carried[i].pointed(out, field.columnOf(batch, results), row);
        else carried[i].number(out, field.columnOf(batch, results), row);
      }
      out.literal(style.ending);
    },
  };
}
