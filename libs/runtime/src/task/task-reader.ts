import type { InputOffset, Position } from './position';
import type { PartitionReader } from '../ports/log';
import type { RecordColumns } from '../ports/records';

/** A task's inputs as one stream of records. */
export interface TaskReader {
  /** Fills `into` and gives true, or gives false when no record can go yet. */
  poll(into: RecordColumns): boolean | Promise<boolean>;
  /** Resolves when `poll` may have news. */
  ready(): Promise<void>;
  close(): void;
  /** Just past everything handed out. */
  readonly position: Position;
  /** The sum of the inputs' stable ends. Infinity while one is not known. */
  readonly end: number;
  /** After a `poll` that gave false: it waits for new input, for a fetch that is on its way, or for something else. */
  readonly waitsFor: 'input' | 'fetch' | 'other';
  /** The wall time at which a `poll` may succeed with no news. */
  readonly wakeAtMs: number;
  /** False where reading again from an earlier position might not give the last batch in the same order. */
  readonly repeatable: boolean;
}

/** The reader of one partition. */
export interface InputReader extends TaskReader {
  /** The position just before a row that it has given. */
  before(offset: number, element: number): InputOffset;
}

/** Where a reader starts, and the offset at which it stops, if any. */
interface InputRange extends InputOffset {
  readonly until?: number;
}

/** Says why a partition could not be read at an offset. */
type Explain = (error: unknown, at: InputOffset) => Promise<never>;

/** Reads one partition, and copies nothing. */
export class RangeReader implements InputReader {
  readonly wakeAtMs = Infinity;
  readonly repeatable = true;
  readonly #range: InputRange;
  readonly #until: number;
  readonly #reader: PartitionReader;
  readonly #explain: Explain;

  constructor(range: InputRange, reader: PartitionReader, explain: Explain) {
    this.#range = range;
    this.#until = range.until ?? Infinity;
    this.#reader = reader;
    this.#explain = explain;
  }

  get offset(): number {
    return Math.min(this.#reader.position, this.#until);
  }

  get position(): Position {
    return [this.before(this.offset)];
  }

  before(offset: number): InputOffset {
    return { topic: this.#range.topic, partition: this.#range.partition, offset };
  }

  get end(): number {
    return this.#range.until ?? this.#reader.stableEnd;
  }

  get waitsFor(): TaskReader['waitsFor'] {
    if (this.offset >= this.end) return 'input';
    return this.end < Infinity ? 'fetch' : 'other';
  }

  poll(into: RecordColumns): boolean | Promise<never> {
    into.count = 0;
    try {
      if (this.offset >= this.#until || !this.#reader.poll(into)) return false;
    } catch (error) {
      return this.#explain(error, this.position[0]);
    }
    while (into.count > 0 && into.offset[into.count - 1] >= this.#until) into.count--;
    return into.count > 0;
  }

  ready(): Promise<void> {
    return this.#reader.ready();
  }

  close(): void {
    this.#reader.close();
  }
}
