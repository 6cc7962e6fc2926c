import type { RecordColumns } from '../ports/records';

/** Steps through the ticks of some records, in the order in which they are to be judged. */
export interface TickCursor {
  readonly records: RecordColumns;
  /** True once it has passed the last tick. The other fields then mean nothing. */
  readonly done: boolean;
  readonly row: number;
  readonly element: number;
  /** The offset from which a reader would find this tick again. */
  readonly offset: number;
  /** Its number among the ticks at that offset, or `WHOLE` where they cannot be told apart. */
  readonly part: number;
  advance(): void;
}

/** Gives `into` a row for each tick, until it is full or `stop` says so. The rows share their records' bytes. */
export function handOut(cursor: TickCursor, into: RecordColumns, stop?: () => boolean): void {
  const { records } = cursor;
  into.bytes = records.bytes;
  into.view = records.view;
  into.split = true;
  const from = records.origins;
  const to = into.origins;
  for (into.count = 0; into.count < into.capacity && !cursor.done && !stop?.(); cursor.advance()) {
    if (from && to?.places === from.places) to.index[into.count] = from.index[cursor.row];
    into.addRowOf(records, cursor.row, cursor.element);
  }
}
