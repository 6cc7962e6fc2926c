import { Verdict, type TickBatch } from '@ticksieve/engine';
import type { RecordColumns } from '@ticksieve/runtime';
import type { Fault } from '../mapping/fault';
import { MappingWatch } from '../mapping/mapping-watch';
import { rejectRow, type RowMapper } from '../mapping/row-mapper';
import type { MarkerReader } from './marker';
import type { Spans, ValueReaders } from './value-readers';

const NO_VALUE: Fault = { detail: 'the record has no value' };

/** Decodes those rows of a batch that come from one topic. */
export class InputDecoder {
  readonly watch = new MappingWatch(false);
  /** Of the latest batch: false where a verdict rests on an answer that may change. */
  settled = true;
  /** Of the latest batch: set where its ticks must not be judged. */
  halt: (() => Error) | undefined;

  constructor(
    readonly topic: string,
    readonly readers: ValueReaders,
    readonly marker: MarkerReader,
  ) {}

  /** The readers have prepared these spans. `shift` leads from a value in the records to its copy in the batch. */
  decode(records: RecordColumns, spans: Spans, batch: TickBatch, shift: number): void {
    this.settled = true;
    this.halt = undefined;
    for (let span = 0; span < spans.length; span += 2) {
      const to = spans[span + 1];
      this.marker.scan(records, spans[span], to);
      for (let row = spans[span]; row < to;) {
        if (records.valueLength[row] <= 0) {
          this.#refuse(batch, row++, NO_VALUE);
          continue;
        }
        const end = this.readers.runEnd(records, row, to);
        while (row < end) row = this.#decodeRun(records, batch, shift, row, end);
      }
    }
  }

  /** Decodes the rows from `from` on that are marked as it is, up to `limit`. Returns where they end. */
  #decodeRun(records: RecordColumns, batch: TickBatch, shift: number, from: number, limit: number): number {
    const marker = this.marker;
    const marked = marker.isMarked(from);
    let to = from + 1;
    while (to < limit && marker.isMarked(to) === marked) to++;
    const reader = this.readers.readerFor(records, from, marked);
    if (!('mapper' in reader)) {
      if (reader.provisional === true) this.settled = false;
      for (let row = from; row < to; row++) this.#refuse(batch, row, reader);
      return to;
    }
    const { mapper } = reader;
    const complete = mapper.idle && !marked && this.watch.satisfied;
    const onRow = complete ? undefined : (row: number): void => this.#map(records, batch, row, mapper);
    for (let row = from; (row = reader.read(records, batch, shift, row, to, onRow)) < to; row++)
      this.#refuse(batch, row, reader.damage);
    if (reader.halt !== undefined && holdsTick(batch, from, to)) this.halt = reader.halt;
    return to;
  }

  #map(records: RecordColumns, batch: TickBatch, row: number, mapper: RowMapper): void {
    const fault = mapper.map(batch, row);
    if (this.marker.isMarked(row)) {
      this.marker.apply(records, batch, row);
      if (fault === undefined) this.watch.countUnmapped();
    } else if (!this.watch.satisfied) this.watch.observe(batch, row, fault, mapper);
  }

  #refuse(batch: TickBatch, row: number, fault: Fault): void {
    // What was read before the damage came to light is not to be trusted.
    batch.symbol.length[row] = 0;
    rejectRow(batch, row, fault);
    if (!this.watch.satisfied) this.watch.observe(batch, row, fault, undefined);
  }
}

/** False where the rows are all skipped or bound to be rejected. */
function holdsTick({ verdict, symbol, timeUs }: TickBatch, from: number, to: number): boolean {
  for (let row = from; row < to; row++)
    if (verdict[row] === Verdict.Pending && symbol.length[row] > 0 && !Number.isNaN(timeUs[row])) return true;
  return false;
}
