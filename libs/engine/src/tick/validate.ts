import { compile } from './compile';
import { Kind, Verdict, type TextColumn, type TickBatch } from './batch';
import { KIND_NAMES, MAX_EXTRA_BYTES, NUMBER_FIELDS, TEXT_FIELDS } from './fields';

export { MAX_KEY_BYTES, MAX_LABEL_BYTES, MAX_SYMBOL_BYTES } from './fields';

export const MAX_MAGNITUDE = 1e18;
const QUOTED_CHARACTERS = 80;
const AMOUNTS = NUMBER_FIELDS.filter(({ type }) => type === 'amount');

/** Rejects, as invalid, each pending row that is not a well-formed tick. Running it twice changes nothing. */
export function validateTicks(batch: TickBatch): void {
  for (let row = nextSuspect(batch, 0); row < batch.count; row = nextSuspect(batch, row + 1)) {
    if (batch.verdict[row] !== Verdict.Pending) continue;
    const fault = textFault(batch, row) ?? orderFault(batch, row) ?? valueFault(batch, row);
    if (fault !== undefined) batch.reject(row, Verdict.Invalid, fault);
  }
  for (let index = 0; index < batch.extra.length; index++)
    validateExtra(batch, batch.extra[index].name, batch.extraColumns[index]);
}

function validateExtra(batch: TickBatch, name: string, column: TextColumn | Float64Array): void {
  for (let row = 0; row < batch.count; row++) {
    if (batch.verdict[row] !== Verdict.Pending) continue;
    if (column instanceof Float64Array) {
      if (Math.abs(column[row]) > MAX_MAGNITUDE)
        batch.reject(row, Verdict.Invalid, tooLarge(name, column[row]));
    } else if (column.length[row] > MAX_EXTRA_BYTES)
      batch.reject(row, Verdict.Invalid, tooLong(name, MAX_EXTRA_BYTES, batch.getText(column, row)));
  }
}

function tooLarge(name: string, value: number): string {
  return `${name} is beyond 1e18 in magnitude: ${value}`;
}

function tooLong(name: string, maxBytes: number, value: string): string {
  return `${name} is longer than ${maxBytes} bytes: ${JSON.stringify(value.slice(0, QUOTED_CHARACTERS))}`;
}

/** Passes over the trades and quotes that are plainly well formed. Returns the first other row, or the count. */
const nextSuspect: (batch: TickBatch, row: number) => number = compile(
  {},
  `return function nextSuspect(batch, row) {
    const { count, kind, timeUs, seq, ${AMOUNTS.map(({ column }) => column).join(', ')} } = batch;
    ${TEXT_FIELDS.map(({ column }) => `const ${column}Bytes = batch.${column}.length;`).join('\n')}
    for (; row < count; row++) {
      if (symbolBytes[row] === 0) break;
      ${TEXT_FIELDS.map(({ column, maxBytes }) => `if (${column}Bytes[row] > ${maxBytes}) break;`).join('\n')}
      const time = timeUs[row];
      if (!(time >= 0 && time < Infinity && Math.floor(time) === time)) break;
      const number = seq[row];
      if (number < 0 || number > ${Number.MAX_SAFE_INTEGER} || Math.floor(number) < number) break;
      ${magnitudeChecks(false)}
      if (totalQty[row] < 0) break;
      if (kind[row] === ${Kind.Trade}) {
        if (!(qty[row] >= 0 || (totalQty[row] >= 0 && !(qty[row] < 0))) || Number.isNaN(price[row])) break;
      } else {
        if (kind[row] !== ${Kind.Quote} || qty[row] < 0) break;
        ${magnitudeChecks(true)}
      }
    }
    return row;
  };`,
);

function magnitudeChecks(ofQuotes: boolean): string {
  return AMOUNTS.filter(({ quoteOnly = false }) => quoteOnly === ofQuotes)
    .map(({ column }) => `if (Math.abs(${column}[row]) > ${MAX_MAGNITUDE}) break;`)
    .join('\n');
}

function textFault(batch: TickBatch, row: number): string | undefined {
  if (batch.symbol.length[row] === 0) return 'symbol is missing';
  for (const { name, setting = name, column, maxBytes } of TEXT_FIELDS) {
    if (batch[column].length[row] > maxBytes)
      return tooLong(setting, maxBytes, batch.getText(batch[column], row));
  }
  return undefined;
}

function orderFault(batch: TickBatch, row: number): string | undefined {
  const timeUs = batch.timeUs[row];
  if (Number.isNaN(timeUs)) return 'event_time is missing';
  if (timeUs < 0 || !Number.isInteger(timeUs))
    return `event_time is not a whole microsecond from 1970 on: ${timeUs}`;
  const seq = batch.seq[row];
  if (!Number.isNaN(seq) && !isSequenceNumber(seq)) return `seq is not an integer from 0 to 2^53-1: ${seq}`;
  return undefined;
}

export function isSequenceNumber(seq: number): boolean {
  return seq >= 0 && Number.isSafeInteger(seq);
}

function valueFault(batch: TickBatch, row: number): string | undefined {
  const kind = batch.kind[row];
  if (kind >= Kind.Cancel && batch.eventId.length[row] + batch.dedupKey.length[row] === 0) {
    return `event_id is missing, so this ${KIND_NAMES[kind]} names no trade`;
  }
  if (kind === Kind.Trade || kind === Kind.Correct) {
    if (Number.isNaN(batch.price[row])) return 'price is missing';
    if (Number.isNaN(batch.qty[row]) && !batch.hasTotal(row)) return 'qty is missing';
  }
  if (batch.qty[row] < 0) return `qty is negative: ${batch.qty[row]}`;
  if (batch.totalQty[row] < 0) return `total_qty is negative: ${batch.totalQty[row]}`;
  for (const { name, column, quoteOnly } of AMOUNTS) {
    const value = batch[column][row];
    if (Math.abs(value) > MAX_MAGNITUDE && (kind === Kind.Quote || !quoteOnly)) return tooLarge(name, value);
  }
  return undefined;
}
