import { mergeTimeUs, validateTicks, type MergeInput, type TickBatch } from '@ticksieve/engine';
import type { InputOffset } from '../task/position';
import type { TopicPartition } from '../ports/probe';
import { originsAt, RecordColumns, WHOLE } from '../ports/records';
import type { InputReader } from '../task/task-reader';
import { RecordCopier } from './record-copier';

/** Fewer than a whole batch, since every partition holds this many at once. */
const ROWS_OF_A_PARTITION = 1024;

/**
 * The records that a merge has read from one partition and not yet emitted. The last record of each poll is copied
 * aside and kept, because when it is due also depends on the time of the record after it.
 */
export class MergedPartition implements MergeInput {
  dueUs = -Infinity;
  /** The wall time since which its next record has been due. */
  dueSinceMs = 0;
  /** How many of the next records have times that depend on a registry answer that may change. */
  unsettled = 0;
  readonly records: RecordColumns;
  readonly #timeUs: Float64Array;
  readonly #carried = new RecordColumns(1);
  readonly #carrier = new RecordCopier();
  #carriedUs = NaN;
  #row = 0;
  /** The row of the merge's batch at which its latest record was copied. */
  #copy = 0;

  /** `index` is its place among the task's inputs. */
  constructor(
    readonly place: TopicPartition,
    readonly index: number,
    readonly rank: number,
    readonly reader: InputReader,
    batchRows: number,
  ) {
    this.records = new RecordColumns(Math.min(batchRows, ROWS_OF_A_PARTITION));
    this.records.origins = originsAt(place, this.records.capacity);
    this.#timeUs = new Float64Array(this.records.capacity);
  }

  /** How many records it has in hand. With fewer than two, `records` may be filled again. */
  get held(): number {
    return this.#carried.count + this.records.count - this.#row;
  }

  get position(): InputOffset {
    if (this.held === 0) return this.reader.position[0];
    const [records, row] = this.#carried.count > 0 ? [this.#carried, 0] : [this.records, this.#row];
    return this.reader.before(records.offset[row], records.elementAt(row));
  }

  /** The time of the next record, or of one so many after it. -Infinity where there is none. */
  timeUs(ahead: number): number {
    const row = this.#row + ahead - this.#carried.count;
    if (row < this.#row) return this.#carriedUs;
    return row < this.records.count ? this.#timeUs[row] : -Infinity;
  }

  poll(): boolean | Promise<boolean> {
    this.#row = 0;
    return this.reader.poll(this.records);
  }

  /** Call after a `poll`, with the ticks of `records`. */
  noteTimes(batch: TickBatch, maxFutureUs: number): void {
    validateTicks(batch);
    for (let row = 0; row < batch.count; row++)
      this.#timeUs[row] = mergeTimeUs(batch, row, Infinity, maxFutureUs);
    this.#carryLast();
  }

  moveNext(copier: RecordCopier, into: RecordColumns): void {
    if (this.unsettled > 0) this.unsettled--;
    const carried = this.#carried.count > 0;
    const from = carried ? this.#carried : this.records;
    const row = carried ? --this.#carried.count : this.#row++;
    if (from.elementAt(row) !== WHOLE && this.#isCopied(into, from.offset[row]))
      into.addRowOf(into, this.#copy, from.element[row]);
    else {
      this.#copy = into.count;
      copier.append(from, row, into);
    }
    this.#carryLast();
  }

  /** A batch holds a record's bytes once, however many of its elements it has. */
  #isCopied(into: RecordColumns, offset: number): boolean {
    const copy = this.#copy;
    return copy < into.count && into.origins?.index[copy] === this.index && into.offset[copy] === offset;
  }

  #carryLast(): void {
    if (this.#carried.count > 0 || this.#row !== this.records.count - 1) return;
    this.#carriedUs = this.#timeUs[this.#row];
    this.#carrier.clear(this.#carried);
    this.#carrier.append(this.records, this.#row++, this.#carried);
  }
}
