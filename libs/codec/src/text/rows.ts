import { KIND_NAMES, SIDE_NAMES, type Results, type TextColumn, type TickBatch } from '@ticksieve/engine';
import type { FileFormat } from '../input-settings';
import { ROW_STYLES, type RowStyle } from './row-style';
import { Literal, type TextBuffer } from './text-buffer';

export type Cause = 'tick' | 'idle';

/** Each `write` appends one whole line. */
export interface TickRows {
  readonly header: string;
  write(out: TextBuffer, batch: TickBatch, row: number): void;
}

export interface FeatureRows {
  readonly header: string;
  write(out: TextBuffer, batch: TickBatch, results: Results, row: number, cause?: Cause): void;
}

const TICK_COLUMNS = [
  'symbol',
  'event_time_us',
  'event_id',
  'source',
  'seq',
  'kind',
  'side',
  'price',
  'qty',
  'bid',
  'bid_qty',
  'ask',
  'ask_qty',
  'party',
];
const FEATURE_COLUMNS = ['symbol', 'event_id', 'event_time_us', 'as_of_us', 'cause'];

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

  words(values: readonly string[]): Literal[] {
    return values.map((value) => new Literal(this.#leadText + this.#style.word(value)));
  }
}

export function tickRows(format: FileFormat): TickRows {
  const style = ROW_STYLES[format];
  const [symbol, time, id, source, seq, kind, side, price, qty, bid, bidQty, ask, askQty, party] =
    TICK_COLUMNS.map((name, index) => new Column(style, name, index === 0, style.sparse && index > 0));
  const kinds = kind.words(KIND_NAMES);
  const sides = side.words(SIDE_NAMES);
  return {
    header: style.header(TICK_COLUMNS),
    write(out, batch, row) {
      symbol.text(out, batch, batch.symbol, row);
      time.number(out, batch.timeUs, row);
      id.text(out, batch, batch.eventId, row);
      source.text(out, batch, batch.source, row);
      seq.number(out, batch.seq, row);
      out.literal(kinds[batch.kind[row]]);
      out.literal(sides[batch.side[row]]);
      price.number(out, batch.price, row);
      qty.number(out, batch.qty, row);
      bid.number(out, batch.bid, row);
      bidQty.number(out, batch.bidQty, row);
      ask.number(out, batch.ask, row);
      askQty.number(out, batch.askQty, row);
      party.text(out, batch, batch.party, row);
      out.literal(style.ending);
    },
  };
}

export function featureRows(format: FileFormat, names: readonly string[]): FeatureRows {
  const style = ROW_STYLES[format];
  const header = [...FEATURE_COLUMNS, ...names];
  const [symbol, id, time, asOf, causeColumn, ...features] = header.map(
    (name, index) => new Column(style, name, index === 0, false),
  );
  const [tick, idle] = causeColumn.words(['tick', 'idle']);
  return {
    header: style.header(header),
    write(out, batch, results, row, cause = 'tick') {
      symbol.text(out, batch, batch.symbol, row);
      id.text(out, batch, batch.eventId, row);
      time.number(out, batch.timeUs, row);
      asOf.number(out, results.asOfUs, row);
      out.literal(cause === 'tick' ? tick : idle);
      const first = row * results.featureCount;
      for (let i = 0; i < features.length; i++) features[i].number(out, results.features, first + i);
      out.literal(style.ending);
    },
  };
}
