import { BATCH_ROWS, viewOf } from '@ticksieve/engine';
import type { TickCursor } from '../lists/tick-cursor';
import type { TickSupply } from '../lists/tick-reader';
import { RecordColumns, WHOLE } from '../ports/records';
import type { RangeReader } from '../task/task-reader';
import { shareOf, type Share, type Turn } from './envelope';
import { RecordCopier } from './record-copier';

// How lists cross the repartition topic. Suppose that records A and B each hold a list, and the merge orders their
// ticks A0 B0 A1 B1. A and B are each forwarded once for each batch and target partition, with a note of which
// elements belong there and of each element's place in that order, its turn. Records whose turns interleave like this
// form a weave. They are written next to each other, and a position inside a weave is its first offset and a turn.

/** One record of a weave. It refers to a row of the batch that holds the record's bytes. */
interface Strand extends Share {
  readonly row: number;
}

/** The records to write for these rows of a batch, which are all for one partition. */
export function weave(records: RecordColumns, rows: readonly number[]): Strand[] {
  const recordOf = (row: number): number =>
    records.element[row] === WHOLE ? -1 - row : records.valueAt[row];
  const lastOf = new Map(rows.map((row, index) => [recordOf(row), index]));
  const strands: Strand[] = [];
  const open = new Map<number, { row: number; more: boolean; turns: Turn[] }>();
  let start = 0;
  let end = 0;
  for (const [index, row] of rows.entries()) {
    const strand = open.get(recordOf(row)) ?? { row, more: true, turns: [] };
    open.set(recordOf(row), strand);
    strand.turns.push({ turn: index - start, element: records.element[row] });
    end = Math.max(end, lastOf.get(recordOf(row)) ?? index);
    if (index < end) continue;
    const members = [...open.values()];
    members[members.length - 1].more = false;
    strands.push(...members);
    open.clear();
    start = index + 1;
  }
  return strands;
}

/** This leaves room for an unfinished weave and the records of one more poll. */
const MOST_HELD = 2 * BATCH_ROWS;

/** Gives the ticks of one partition of the repartition topic, in the order in which the merge took them. */
export class Unweaver implements TickSupply, TickCursor {
  readonly settled = true;
  readonly cursor = this;
  /** The records are copied here, since a weave may span several polls. */
  records = new RecordColumns(0);
  offset = 0;
  #copier = new RecordCopier();
  /** The first row after the present weave. */
  #nextRow = 0;
  #ticks: (Turn & { readonly row: number })[] = [];
  #at = 0;

  get done(): boolean {
    return this.#at >= this.#ticks.length;
  }

  get row(): number {
    return this.#ticks[this.#at].row;
  }

  get element(): number {
    return this.#ticks[this.#at].element;
  }

  get part(): number {
    return this.#ticks[this.#at].turn;
  }

  get heldOffset(): number | undefined {
    return this.#nextRow < this.records.count ? this.records.offset[this.#nextRow] : undefined;
  }

  load(reader: RangeReader, into: RecordColumns): boolean | Promise<boolean> {
    // A reader may overwrite the buffer that it finds in `into`, and this one may still hold a part of a weave.
    if (into.bytes === this.records.bytes) into.view = viewOf((into.bytes = new Uint8Array(0)));
    const polled = reader.poll(into);
    if (polled !== true || (this.heldOffset === undefined && !hasShares(into))) return polled;
    if (this.heldOffset === undefined || this.#nextRow > 0) this.#dropPassed();
    for (let row = 0; row < into.count; row++) this.#copier.append(into, row, this.records);
    into.count = 0;
    this.#openWeave();
    return true;
  }

  advance(): void {
    if (++this.#at === this.#ticks.length) this.#openWeave();
  }

  #dropPassed(): void {
    const { records } = this;
    const count = records.count;
    const unfinished = this.heldOffset !== undefined;
    if (unfinished || records.capacity === 0) {
      this.records = new RecordColumns(MOST_HELD);
      this.#copier = new RecordCopier();
    }
    this.#copier.clear(this.records);
    for (let row = this.#nextRow; row < count; row++) this.#copier.append(records, row, this.records);
    this.#nextRow = 0;
  }

  /** Leaves the cursor done where the next weave is not all there yet. */
  #openWeave(): void {
    const { records } = this;
    const first = this.#nextRow;
    const ticks: (Turn & { row: number })[] = [];
    for (let row = first; row < records.count; row++) {
      const { turns, more } = shareOf(records, row) ?? ALONE;
      for (const { turn, element } of turns) ticks.push({ turn, element, row });
      if (more && row - first < BATCH_ROWS - 1) continue;
      this.#ticks = row > first ? ticks.sort((a, b) => a.turn - b.turn) : ticks;
      this.#at = 0;
      this.#nextRow = row + 1;
      this.offset = records.offset[first];
      return;
    }
  }
}

const ALONE: Share = { more: false, turns: [{ turn: 0, element: WHOLE }] };

function hasShares(records: RecordColumns): boolean {
  for (let row = 0; row < records.count; row++) if (shareOf(records, row)) return true;
  return false;
}
