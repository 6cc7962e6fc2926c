import { BATCH_ROWS, viewOf } from '@ticksieve/engine';
import type { TickCursor } from '../lists/tick-cursor';
import type { TickSupply } from '../lists/tick-reader';
import { RecordColumns, WHOLE } from '../ports/records';
import type { RangeReader } from '../task/task-reader';
import { shareOf, type Share, type Turn } from './envelope';
import { RecordCopier } from './record-copier';

// A merge may take its ticks from two lists in turn: A0 B0 A1 B1. Each of A and B still goes to a partition of the
// repartition topic once a batch, with the elements that belong there and the turn of each. Records whose turns are
// interleaved are a weave. They lie side by side, and a position inside it is its first offset and a turn.

/** One record of a weave, by a row of the batch that has its bytes. */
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

/** An unfinished weave and one more poll. */
const MOST_HELD = 2 * BATCH_ROWS;

/** The ticks of a partition of the repartition topic, in their turns. */
export class Unweaver implements TickSupply, TickCursor {
  readonly settled = true;
  readonly cursor = this;
  /** Copies, since a weave may take several polls. */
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
    // A reader may fill the bytes that it finds there, and these may still hold a part of a weave.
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
