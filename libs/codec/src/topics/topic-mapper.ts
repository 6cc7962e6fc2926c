import type { RecordColumns } from '@ticksieve/runtime';
import { Cell } from '../mapping/cells';
import type { FieldReader, Layout } from '../mapping/field-reader';
import { isMetadata, KEY_PATH, TIMESTAMP_PATH } from '../mapping/metadata';
import type { Plan } from '../mapping/plan';
import { RecordMapper } from '../mapping/record-mapper';
import { firstTimestampMs } from './marker';

const METADATA: ReadonlyMap<string, Layout[number]> = new Map([
  [KEY_PATH, {}],
  [TIMESTAMP_PATH, { time: { unit: 'ms', local: false } }],
]);

/** Maps the records of a topic by all its entries. They have a key and a timestamp besides their value. */
export class TopicMapper extends RecordMapper {
  readonly #keySlot: number;
  readonly #timestampSlot: number;

  /** `layout` is that of the value. */
  constructor(plan: Plan, layout: Layout) {
    super(
      plan.together ?? [plan],
      plan.paths.map((path, slot) => METADATA.get(path) ?? layout[slot]),
    );
    this.#keySlot = plan.paths.indexOf(KEY_PATH);
    this.#timestampSlot = plan.paths.indexOf(TIMESTAMP_PATH);
  }

  override soleReaderOf(slot: number): FieldReader | undefined {
    return isMetadata(this.plan.paths[slot]) ? undefined : super.soleReaderOf(slot);
  }

  /** As `open`, once a format has filled the cells from this row's value. */
  openRow(records: RecordColumns, row: number): number {
    if (this.#keySlot >= 0) this.#readKey(records, row);
    if (this.#timestampSlot >= 0) this.#readTimestamp(records, row);
    return this.open();
  }

  #readKey({ view, keyAt, keyLength }: RecordColumns, row: number): void {
    const { cells } = this;
    const start = cells.own.length;
    cells.own.copy(view, keyAt[row], Math.max(keyLength[row], 0));
    cells.claim(this.#keySlot, start);
  }

  #readTimestamp(records: RecordColumns, row: number): void {
    const timestampMs = firstTimestampMs(records, row);
    this.cells.type[this.#timestampSlot] = timestampMs >= 0 ? Cell.Number : Cell.Absent;
    this.cells.number[this.#timestampSlot] = timestampMs;
  }
}
