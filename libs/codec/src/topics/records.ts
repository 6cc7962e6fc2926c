import type { TickBatch } from '@ticksieve/engine';
import { NO_HEADERS, type RecordWriter } from '@ticksieve/runtime';

export function beginKeyedBySymbol(
  out: RecordWriter,
  batch: TickBatch,
  row: number,
  mostBytes: number,
  headers: DataView,
): number {
  const headersLength = headers === NO_HEADERS ? 1 : headers.byteLength;
  return out.begin(batch.textView, batch.symbol.at[row], batch.symbol.length[row], mostBytes, headersLength);
}

/** Writes a line of JSON as a record, without its line end. */
export function writeLine(
  out: RecordWriter,
  batch: TickBatch,
  row: number,
  line: Uint8Array,
  headers: DataView,
): void {
  const at = beginKeyedBySymbol(out, batch, row, line.length, headers);
  out.bytes.set(line, at);
  out.end(line.length - 1, headers, 0);
}
