import { batchRowsFor, Results, TickBatch, type ExtraField } from '@ticksieve/engine';

/** A judged batch on its way to another thread: its text, and then the filled part of each column. */
export interface Parcel {
  readonly memory: SharedArrayBuffer;
  readonly rows: number;
  readonly textBytes: number;
}

/** V8 copies shared memory a byte at a time unless both sides start on a whole word. */
function aligned(bytes: number): number {
  return (bytes + 7) & ~7;
}

function bytesOf(column: Uint8Array | Int32Array | Float64Array, length: number): Uint8Array {
  return new Uint8Array(column.buffer, column.byteOffset, length * column.BYTES_PER_ELEMENT);
}

function columnsOf(batch: TickBatch, results: Results, rows: number): Uint8Array[] {
  return [
    ...batch.textColumns.flatMap(({ at, length }) => [at, length]),
    ...batch.numberColumns,
    ...batch.wordColumns,
    batch.verdict,
    results.asOfUs,
    ...Object.values(results.quote),
  ]
    .map((column) => bytesOf(column, rows))
    .concat(bytesOf(results.features, rows * results.featureCount));
}

export function pack(
  batch: TickBatch,
  results: Results,
  memoryFor: (bytes: number) => SharedArrayBuffer,
): Parcel {
  const parts = [batch.text.subarray(0, batch.textBytes), ...columnsOf(batch, results, batch.count)];
  const memory = memoryFor(parts.reduce((sum, part) => sum + aligned(part.length), 0));
  let at = 0;
  for (const part of parts) {
    new Uint8Array(memory, at).set(part);
    at += aligned(part.length);
  }
  return { memory, rows: batch.count, textBytes: batch.textBytes };
}

/** Holds the latest parcel's rows. */
export class Unpacked {
  readonly batch: TickBatch;
  readonly results: Results;

  constructor(featureCount: number, extra: readonly ExtraField[]) {
    this.batch = new TickBatch(batchRowsFor(featureCount), extra);
    this.results = new Results(featureCount, this.batch.capacity);
  }

  load({ memory, rows, textBytes }: Parcel): void {
    const { batch, results } = this;
    batch.clear();
    batch.addText(new Uint8Array(memory, 0, textBytes));
    batch.count = rows;
    let at = aligned(textBytes);
    for (const column of columnsOf(batch, results, rows)) {
      column.set(new Uint8Array(memory, at, column.length));
      at += aligned(column.length);
    }
  }
}
