import { decodeText, viewOf } from '../bytes';
import { finish, mix } from '../hash';
import { BY_SEQUENCE, idBytes, Key, padded, sourceBytes } from '../journal/entry';
import { Verdict, type TextColumn, type TickBatch } from '../tick/batch';

const SEQUENCE_ID_BYTES = 16;

/** The low four bits of each of the four bytes before `end`, of which only the last `length` belong to the id. */
function digitsBefore(text: DataView, end: number, length: number): number {
  let word = 0;
  if (length >= 4) word = text.getInt32(end - 4);
  else for (let at = end - length; at < end; at++) word = (word << 8) | text.getUint8(at);
  const pairs = (word & 0x000f000f) | ((word >>> 4) & 0x00f000f0);
  return (pairs & 0xff) | ((pairs >>> 8) & 0xff00);
}

/** Copies a text a word at a time, pads it with zeros, and returns its end. */
function copyPadded(text: DataView, from: number, length: number, to: DataView, at: number): number {
  const whole = length & ~3;
  for (let done = 0; done < whole; done += 4) to.setInt32(at + done, text.getInt32(from + done, true), true);
  if (whole === length) return at + whole;
  to.setInt32(at + whole, text.getInt32(from + whole, true) & ((1 << (8 * (length & 3))) - 1), true);
  return at + whole + 4;
}

/** The keys of a batch's rows, laid out as in the journal, with their hashes. Reused. */
export class Keys {
  view: DataView;
  /** Where each row's key starts, and then where the last one ends. */
  readonly starts: Int32Array;
  /** It is 0 for a row that has no identity, whose key holds only its symbol and source. */
  readonly identified: Uint8Array;
  readonly first: Int32Array;
  readonly second: Int32Array;
  /**
   * A number that depends on the key alone and grows with a counter, being made of its last 12 digits.
   * A key that ranks above all of its symbol's earlier keys is certainly new.
   */
  readonly rank: Float64Array;

  constructor(
    readonly seed: number,
    readonly hashMask: number,
    rows: number,
  ) {
    this.view = viewOf(new Uint8Array(2048));
    this.starts = new Int32Array(rows + 1);
    this.identified = new Uint8Array(rows);
    this.first = new Int32Array(rows);
    this.second = new Int32Array(rows);
    this.rank = new Float64Array(rows);
  }

  /** Makes the key of each row from its symbol's number. A row whose address is 0 gets none. */
  fill(batch: TickBatch, symbols: Int32Array, addresses: Int32Array): void {
    const { starts, identified, rank } = this;
    const { count, verdict, textView: text, source, dedupKey, eventId } = batch;
    let { view } = this;
    // V8 makes a call of each read of a view's length.
    let room = view.byteLength;
    let at = 0;
    for (let row = 0; row < count; row++) {
      starts[row] = at;
      identified[row] = 0;
      if (addresses[row] === 0) continue;
      const id: TextColumn = dedupKey.length[row] > 0 ? dedupKey : eventId;
      const pending = verdict[row] === Verdict.Pending;
      const length = pending ? id.length[row] : 0;
      const sourceLength = source.length[row];
      if (at + length + sourceLength + 32 > room) room = (view = this.#grow()).byteLength;
      const start = at;
      let shape = (sourceLength << 16) | length;
      at = copyPadded(text, source.at[row], sourceLength, view, at + Key.Text);
      if (length > 0) {
        const end = id.at[row] + length;
        at = copyPadded(text, end - length, length, view, at);
        const high =
          digitsBefore(text, end - 8, length - 8) * 2 ** 16 + digitsBefore(text, end - 4, length - 4);
        rank[row] = high * 2 ** 16 + digitsBefore(text, end, length);
        identified[row] = 1;
      } else if (pending && !Number.isNaN(batch.seq[row])) {
        shape |= BY_SEQUENCE | SEQUENCE_ID_BYTES;
        at = this.#useSequence(batch, row, at);
      }
      view.setInt32(start + Key.Symbol, symbols[row], true);
      view.setInt32(start + Key.Shape, shape, true);
    }
    starts[count] = at;
    for (let row = 0; row < count; row++) this.hash(view, starts[row], starts[row + 1], row);
  }

  /** Leaves the hashes of any key in `first[row]` and `second[row]`. */
  hash(view: DataView, at: number, end: number, row: number): void {
    let first = this.seed;
    let second = ~first;
    for (; at < end; at += 4) {
      first = mix(first, view.getInt32(at, true));
      second = (Math.imul((second << 13) | (second >>> 19), 0x85ebca6b) + first) | 0;
    }
    this.first[row] = finish(first ^ (second >>> 7)) & this.hashMask;
    this.second[row] = finish(second) & this.hashMask;
  }

  /** Names the row's identity, for a person. */
  describe(row: number): string {
    const shape = this.view.getInt32(this.starts[row] + Key.Shape, true);
    const at = this.starts[row] + Key.Text + padded(sourceBytes(shape));
    if ((shape & BY_SEQUENCE) !== 0) return `seq ${this.view.getFloat64(at, true)}`;
    return `id ${JSON.stringify(decodeText(new Uint8Array(this.view.buffer), at, idBytes(shape)))}`;
  }

  /** The row's sequence number and time stand in for an id. */
  #useSequence(batch: TickBatch, row: number, at: number): number {
    // Adding 0 turns -0 into 0.
    this.view.setFloat64(at, batch.seq[row] + 0, true);
    this.view.setFloat64(at + 8, batch.timeUs[row] + 0, true);
    this.rank[row] = batch.timeUs[row];
    this.identified[row] = 1;
    return at + SEQUENCE_ID_BYTES;
  }

  /** The longest key is shorter than the first buffer, so doubling always makes room. */
  #grow(): DataView {
    const bytes = new Uint8Array(2 * this.view.byteLength);
    bytes.set(new Uint8Array(this.view.buffer));
    return (this.view = viewOf(bytes));
  }
}
