import type { TickDecoder } from '../ports/codec';
import type { TopicPartition } from '../ports/probe';
import { originsAt, RecordColumns } from '../ports/records';
import type { TaskAttempt } from '../task/task-attempt';
import type { RangeReader } from '../task/task-reader';
import { ListCursor } from './list-cursor';
import type { TickSupply } from './tick-reader';

/**
 * The limit on records in one poll. It is low because their elements are counted in a single turn, and each may hold
 * a long list.
 */
const MOST_RECORDS = 1024;

/** The ticks of an input partition's records. */
export class ListSupply implements TickSupply {
  readonly cursor: ListCursor;
  settled = true;
  readonly #attempt: TaskAttempt;
  readonly #decoder: TickDecoder;

  constructor(attempt: TaskAttempt, decoder: TickDecoder, place: TopicPartition) {
    const records = new RecordColumns(Math.min(attempt.batchRows, MOST_RECORDS));
    records.origins = originsAt(place, records.capacity);
    this.cursor = new ListCursor(records);
    this.#attempt = attempt;
    this.#decoder = decoder;
  }

  load(reader: RangeReader): boolean | Promise<boolean> {
    const polled = reader.poll(this.cursor.records);
    return polled === true ? this.#count() : polled;
  }

  async #count(): Promise<boolean> {
    this.settled = await this.#attempt.patiently(() => this.cursor.start(this.#decoder));
    return true;
  }
}
