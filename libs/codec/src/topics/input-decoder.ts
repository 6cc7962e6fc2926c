import { TickBatch, Verdict } from '@ticksieve/engine';
import { WHOLE, type Lists, type RecordColumns } from '@ticksieve/runtime';
import type { Fault } from '../mapping/fault';
import { MappingWatch } from '../mapping/mapping-watch';
import { rejectRow } from '../mapping/row-mapper';
import type { FilterWarning } from './filter-warning';
import { onlyElement, type MarkerReader } from './marker';
import { NO_SIBLING, type Siblings } from './siblings';
import type { TopicMapper } from './topic-mapper';
import type { Spans, ValueReaders } from './value-readers';

const NO_VALUE: Fault = { detail: 'the record has no value' };
const NOT_SPLIT: Fault = {
  detail: 'the record holds several ticks, which were not told apart when it was first read. Redrive it',
};

/** A mapper that has a list or a choice of entries leaves no field to its reader, so counting writes nothing here. */
const UNUSED = new TickBatch(1);

/** Decodes those rows of a batch that come from one topic. */
export class InputDecoder {
  readonly watch = new MappingWatch(false);
  /** False where a verdict of the latest batch rests on an answer that may change. */
  settled = true;
  /** Set where the ticks of the latest batch must not be judged. */
  halt: (() => Error) | undefined;

  constructor(
    readonly topic: string,
    readonly readers: ValueReaders,
    readonly marker: MarkerReader,
    readonly siblings: Siblings,
    readonly filters?: FilterWarning,
  ) {}

  /** The readers have prepared these spans. A record that cannot be read stays whole, for `decode` to reject. */
  split(records: RecordColumns, spans: Spans, lists: Lists): void {
    this.settled = true;
    for (let span = 0; span < spans.length; span += 2) {
      const to = spans[span + 1];
      for (let row = spans[span], end = row; row < to; row++) {
        if (records.valueLength[row] <= 0) continue;
        if (row >= end) end = this.readers.runEnd(records, row, to);
        if (!this.marker.isOn(records, row)) this.#count(records, row, lists);
      }
    }
  }

  #count(records: RecordColumns, row: number, { first, count }: Lists): void {
    const reader = this.readers.readerFor(records, row, false);
    if (!('mapper' in reader)) {
      if (reader.provisional === true) this.settled = false;
      return;
    }
    const { mapper } = reader;
    if (mapper.plain) return;
    reader.read(records, UNUSED, 0, row, row + 1, () => {
      const rows = mapper.openRow(records, row);
      if (!mapper.listed) return;
      const only = onlyElement(records, row);
      first[row] = only ?? 0;
      count[row] = only === undefined ? rows : 1;
    });
  }

  /** The readers have prepared these spans. `shift` leads from a value in the records to its copy in the batch. */
  decode(records: RecordColumns, spans: Spans, batch: TickBatch, shift: number): void {
    this.settled = true;
    this.halt = undefined;
    for (let span = 0; span < spans.length; span += 2) {
      const to = spans[span + 1];
      this.marker.scan(records, spans[span], to);
      for (let row = spans[span]; row < to;) {
        if (records.valueLength[row] <= 0) {
          this.#refuseRecord(batch, row++, NO_VALUE);
          continue;
        }
        const end = this.readers.runEnd(records, row, to);
        while (row < end) row = this.#decodeRun(records, batch, shift, row, end);
      }
    }
  }

  /**
   * Decodes the rows from `from` on, as long as they are all marked or all unmarked, up to `limit`. Returns where they
   * end.
   */
  #decodeRun(records: RecordColumns, batch: TickBatch, shift: number, from: number, limit: number): number {
    const marker = this.marker;
    const marked = marker.isMarked(from);
    let to = from + 1;
    while (to < limit && marker.isMarked(to) === marked) to++;
    const reader = this.readers.readerFor(records, from, marked);
    if (!('mapper' in reader)) {
      if (reader.provisional === true) this.settled = false;
      for (let row = from; row < to; row++) this.#refuseRecord(batch, row, reader);
      return to;
    }
    const { mapper } = reader;
    const complete = mapper.idle && !marked && !records.split && this.watch.satisfied;
    const onRow = complete ? undefined : (row: number): void => this.#mapRecord(records, batch, row, mapper);
    for (let row = from; (row = reader.read(records, batch, shift, row, to, onRow)) < to; row++)
      this.#refuseRecord(batch, row, reader.damage);
    if (reader.halt !== undefined && holdsTick(batch, from, to, this.siblings)) this.halt = reader.halt;
    return to;
  }

  /** The record may have been split under another mapping than this, by the repartitioner or for a comparison. */
  #mapRecord(records: RecordColumns, batch: TickBatch, first: number, mapper: TopicMapper): void {
    const rows = mapper.openRow(records, first);
    const marked = this.marker.isMarked(first);
    for (let row = first; row !== NO_SIBLING; row = this.siblings.after(row)) {
      const element = records.elementAt(row);
      if (element === WHOLE && rows > 1) this.#refuse(batch, row, NOT_SPLIT);
      else if (element < rows) this.#map(records, batch, row, mapper, Math.max(element, 0), marked);
      else if (mapper.listed)
        this.#refuse(batch, row, { detail: `the record's list has no element ${element}` });
      else batch.verdict[row] = Verdict.Skipped;
    }
  }

  #map(
    records: RecordColumns,
    batch: TickBatch,
    row: number,
    mapper: TopicMapper,
    index: number,
    marked: boolean,
  ): void {
    const fault = mapper.map(batch, row, index);
    if (marked) {
      this.marker.apply(records, batch, row);
      if (fault === undefined) this.watch.countUnmapped();
      return;
    }
    if (!this.watch.satisfied) this.watch.observe(batch, row, fault, mapper.mapper);
    if (this.filters?.watching && mapper.cells.isJson)
      this.filters.note(mapper, batch.verdict[row] === Verdict.Skipped, records, row);
  }

  #refuseRecord(batch: TickBatch, first: number, fault: Fault): void {
    for (let row = first; row !== NO_SIBLING; row = this.siblings.after(row)) this.#refuse(batch, row, fault);
  }

  #refuse(batch: TickBatch, row: number, fault: Fault): void {
    // What was read before the damage came to light is not to be trusted.
    batch.symbol.length[row] = 0;
    rejectRow(batch, row, fault);
    if (!this.watch.satisfied) this.watch.observe(batch, row, fault, undefined);
  }
}

/** False where the rows are all skipped or bound to be rejected. */
function holdsTick(
  { verdict, symbol, timeUs }: TickBatch,
  from: number,
  to: number,
  siblings: Siblings,
): boolean {
  for (let first = from; first < to; first++)
    for (let row = first; row !== NO_SIBLING; row = siblings.after(row))
      if (verdict[row] === Verdict.Pending && symbol.length[row] > 0 && !Number.isNaN(timeUs[row]))
        return true;
  return false;
}
