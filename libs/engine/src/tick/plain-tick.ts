import { compile } from './compile';
import type { TickBatch } from './batch';
import { FIELDS, type Field } from './fields';

/** A tick as an object, for code that is not in a hurry. A field that is left out is absent. */
export interface Tick {
  readonly symbol: string;
  readonly event_time_us: number;
  readonly event_id?: string;
  readonly source?: string;
  /** Contiguous for each symbol and source. */
  readonly seq?: number;
  /** `TRADE` when left out. */
  readonly kind?: 'TRADE' | 'QUOTE' | 'CANCEL' | 'CORRECT' | 'RELEASE';
  /** The aggressor. */
  readonly side?: 'BUY' | 'SELL' | 'UNKNOWN';
  readonly price?: number;
  readonly qty?: number;
  /** The running volume of the symbol and source. A trade's `qty` is then its rise. */
  readonly total_qty?: number;
  readonly bid?: number;
  readonly bid_qty?: number;
  readonly ask?: number;
  readonly ask_qty?: number;
  readonly party?: string;
  /** Stands for `event_id` in the tick's identity. */
  readonly dedup_key?: string;
  /** When the tick arrived, where that was before now. */
  readonly arrival_time_us?: number;
}

// Both conversions are compiled from the table, because a loop over field names is several times slower.

function readCode(field: Field, index: number): string {
  const column = `batch.${field.column}`;
  if (field.type === 'word') return `FIELDS[${index}].words[${column}[row]]`;
  if (field.type !== 'text') {
    if (field.written === 'always') return `${column}[row]`;
    return `Object.is(${column}[row], ${field.absent ?? NaN}) ? undefined : ${column}[row]`;
  }
  const text = `batch.getText(${column}, row)`;
  return field.name === 'symbol' ? text : `${column}.length[row] === 0 ? undefined : ${text}`;
}

function storeCode(field: Field, index: number): string {
  const [column, value] = [`batch.${field.column}`, `tick.${field.name}`];
  if (field.type === 'text') return `batch.setText(${column}, row, ${value} ?? '');`;
  if (field.type !== 'word') return `${column}[row] = ${value} ?? ${field.absent ?? NaN};`;
  return `${column}[row] = FIELDS[${index}].words.indexOf(${value} ?? FIELDS[${index}].words[0]);`;
}

/** A plain tick has its extra fields beside the others. */
export function extraValue(tick: object, name: string): unknown {
  return Object.hasOwn(tick, name) ? (tick as Record<string, unknown>)[name] : undefined;
}

function readExtra(batch: TickBatch, row: number, tick: Record<string, unknown>): void {
  batch.extraColumns.forEach((column, index) => {
    const { name } = batch.extra[index];
    if (column instanceof Float64Array) tick[name] = Number.isNaN(column[row]) ? undefined : column[row];
    else tick[name] = batch.getText(column, row) || undefined;
  });
}

function storeExtra(batch: TickBatch, row: number, tick: Tick): void {
  batch.extraColumns.forEach((column, index) => {
    const value = extraValue(tick, batch.extra[index].name);
    if (column instanceof Float64Array) column[row] = (value ?? NaN) as number;
    else batch.setText(column, row, (value ?? '') as string);
  });
}

export const readTick: (batch: TickBatch, row: number) => Tick = compile(
  { FIELDS, readExtra },
  `return function readTick(batch, row) {
    const tick = { ${FIELDS.map((field, index) => `${field.name}: ${readCode(field, index)}`).join(',\n')} };
    if (batch.extra.length > 0) readExtra(batch, row, tick);
    return tick;
  };`,
);

/** Adds a pending row and returns it. The tick's types are trusted; its values are validated with the batch. */
export const addTick: (batch: TickBatch, tick: Tick) => number = compile(
  { FIELDS, storeExtra },
  `return function addTick(batch, tick) {
    const row = batch.addRow();
    ${FIELDS.map(storeCode).join('\n')}
    if (batch.extra.length > 0) storeExtra(batch, row, tick);
    return row;
  };`,
);
