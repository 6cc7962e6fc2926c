import { WHOLE, type RecordColumns } from '../ports/records';
import { isBefore, type InputOffset, type Position } from '../task/position';
import type { InputReader, RangeReader, TaskReader } from '../task/task-reader';
import { handOut, type TickCursor } from './tick-cursor';

/** Where a `TickReader` gets its ticks. */
export interface TickSupply {
  readonly cursor: TickCursor;
  /** The offset of records that it has read and cannot give ticks of yet. */
  readonly heldOffset?: number;
  /** False if the cursor's ticks depend on a registry answer that may change. */
  readonly settled: boolean;
  /** Polls once, when the cursor is done. Records that are one tick each may go straight into `into`. */
  load(reader: RangeReader, into: RecordColumns): boolean | Promise<boolean>;
}

/**
 * Reads one partition whose records may hold several ticks, and gives a row for each tick. Its position can lie inside
 * a record, so a batch, a commit and a merge can end after any tick.
 */
export class TickReader implements InputReader {
  readonly wakeAtMs = Infinity;
  readonly #reader: RangeReader;
  readonly #supply: TickSupply;
  readonly #from: InputOffset;
  readonly #until: InputOffset | undefined;

  /** If `until` lies inside a record, `reader` must be set to read past that record. */
  constructor(reader: RangeReader, supply: TickSupply, from: InputOffset, until?: InputOffset) {
    this.#reader = reader;
    this.#supply = supply;
    this.#from = from;
    this.#until = until;
  }

  get position(): Position {
    const next = this.#next();
    return [this.#until && !isBefore(next, this.#until) ? this.#until : next];
  }

  get end(): number {
    return this.#until?.offset ?? this.#reader.end;
  }

  get waitsFor(): TaskReader['waitsFor'] {
    return this.#ended() ? 'input' : this.#reader.waitsFor;
  }

  get repeatable(): boolean {
    return this.#supply.settled;
  }

  before(offset: number, part: number): InputOffset {
    const { topic, partition } = this.#from;
    if (offset === this.#from.offset) part = Math.max(part, this.#from.part ?? 0);
    return part > 0 ? { topic, partition, offset, part } : { topic, partition, offset };
  }

  poll(into: RecordColumns): boolean | Promise<boolean> {
    into.count = 0;
    into.split = false;
    if (this.#ended()) return false;
    if (!this.#supply.cursor.done) return this.#handOut(into);
    const loaded = this.#supply.load(this.#reader, into);
    if (typeof loaded !== 'boolean') return loaded.then((any) => any && this.#handOut(into));
    return loaded && (into.count > 0 || this.#handOut(into));
  }

  ready(): Promise<void> {
    return this.#reader.ready();
  }

  close(): void {
    this.#reader.close();
  }

  #handOut(into: RecordColumns): boolean | Promise<boolean> {
    const { cursor } = this.#supply;
    const { offset, part = 0 } = this.#from;
    while (!cursor.done && cursor.offset === offset && cursor.part !== WHOLE && cursor.part < part)
      cursor.advance();
    handOut(cursor, into, this.#until && this.#ended);
    return into.count > 0 || this.poll(into);
  }

  #next(): InputOffset {
    const { cursor, heldOffset = this.#reader.offset } = this.#supply;
    return cursor.done ? this.before(heldOffset, 0) : this.before(cursor.offset, cursor.part);
  }

  readonly #ended = (): boolean => this.#until !== undefined && !isBefore(this.#next(), this.#until);
}
