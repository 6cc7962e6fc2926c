import { copyBytes, decodeText, viewOf } from '../bytes';
import { finish, mix } from '../hash';
import type { TextColumn, TickBatch } from '../tick/batch';
import { Key } from './entry';

const BY_SEQUENCE_SHAPE = 1 << 30;
const SEQUENCE_ID_BYTES = 16;

const padded = (length: number): number => (length + 3) & ~3;

/** The low four bits of each of the four bytes before `end`, of which only the last `length` belong to the id. */
function digitsBefore(text: DataView, end: number, length: number): number {
  let word = 0;
  if (length >= 4) word = text.getInt32(end - 4);
  else for (let at = end - length; at < end; at++) word = (word << 8) | text.getUint8(at);
  const pairs = (word & 0x000f000f) | ((word >>> 4) & 0x00f000f0);
  return (pairs & 0xff) | ((pairs >>> 8) & 0xff00);
}

/** Names the tick that had this key, for a person. */
export function describeKey(words: readonly number[]): string {
  const bytes = new Uint8Array(Int32Array.from(words).buffer);
  if (bytes.length === 0) return 'no id';
  const view = viewOf(bytes);
  const shape = view.getInt32(Key.Shape, true);
  const at = Key.Text + padded((shape & ~BY_SEQUENCE_SHAPE) >>> 16);
  if ((shape & BY_SEQUENCE_SHAPE) !== 0) return `seq ${view.getFloat64(at, true)}`;
  return `id ${JSON.stringify(decodeText(bytes, at, shape & 0xffff))}`;
}

/** The keys of a batch's rows, laid out as in the id log, with their hashes. Reused. */
export class Keys {
  view: DataView;
  readonly at: Int32Array;
  /** 0 for a row that has no identity. */
  readonly bytes: Int32Array;
  readonly first: Int32Array;
  readonly second: Int32Array;
  /**
   * A number that depends on the key alone and grows with a counter, being made of its last 12 digits.
   * A key that ranks above all of its symbol's earlier keys is certainly new.
   */
  readonly rank: Float64Array;
  #used = 0;

  constructor(
    readonly seed: number,
    readonly hashMask: number,
    rows: number,
  ) {
    this.view = viewOf(new Uint8Array(64 * rows));
    this.at = new Int32Array(rows);
    this.bytes = new Int32Array(rows);
    this.first = new Int32Array(rows);
    this.second = new Int32Array(rows);
    this.rank = new Float64Array(rows);
  }

  clear(rows: number): void {
    this.bytes.fill(0, 0, rows);
    this.#used = 0;
  }

  /** The key is the symbol, the source and the row's value in `id`. */
  setText(batch: TickBatch, row: number, symbol: number, id: TextColumn): void {
    const { textView } = batch;
    const length = id.length[row];
    const end = id.at[row] + length;
    this.#copyPadded(textView, id.at[row], length, this.#begin(batch, row, symbol, length, 0));
    this.rank[row] =
      (digitsBefore(textView, end - 8, length - 8) * 2 ** 16 + digitsBefore(textView, end - 4, length - 4)) *
        2 ** 16 +
      digitsBefore(textView, end, length);
  }

  /** The row's sequence number and time stand in for an id. */
  setSequence(batch: TickBatch, row: number, symbol: number): void {
    const at = this.#begin(batch, row, symbol, SEQUENCE_ID_BYTES, BY_SEQUENCE_SHAPE);
    // Adding 0 turns -0 into 0.
    this.view.setFloat64(at, batch.seq[row] + 0, true);
    this.view.setFloat64(at + 8, batch.timeUs[row] + 0, true);
    this.rank[row] = batch.timeUs[row];
  }

  /** Keeps a row's key beyond the batch, in an array that is reused. */
  copyWords(row: number, words: number[]): void {
    const count = this.bytes[row] >> 2;
    for (let word = 0; word < count; word++) words[word] = this.view.getInt32(this.at[row] + 4 * word, true);
    if (words.length !== count) words.length = count;
  }

  hashRows(rows: number): void {
    for (let row = 0; row < rows; row++) this.hash(this.view, this.at[row], this.bytes[row], row);
  }

  /** Leaves the hashes of any key in `first[row]` and `second[row]`. */
  hash(view: DataView, at: number, bytes: number, row: number): void {
    let first = this.seed;
    let second = ~first;
    for (const end = at + bytes; at < end; at += 4) {
      first = mix(first, view.getInt32(at, true));
      second = (Math.imul((second << 13) | (second >>> 19), 0x85ebca6b) + first) | 0;
    }
    this.first[row] = finish(first ^ (second >>> 7)) & this.hashMask;
    this.second[row] = finish(second) & this.hashMask;
  }

  /** Writes all of the key but its id, and returns where that goes. */
  #begin(batch: TickBatch, row: number, symbol: number, idBytes: number, shape: number): number {
    const sourceBytes = batch.source.length[row];
    const bytes = Key.Text + padded(sourceBytes) + padded(idBytes);
    const at = this.#used;
    if (at + bytes > this.view.byteLength) this.#grow();
    this.#used += bytes;
    this.at[row] = at;
    this.bytes[row] = bytes;
    this.view.setInt32(at + Key.Symbol, symbol, true);
    this.view.setInt32(at + Key.Shape, shape | (sourceBytes << 16) | idBytes, true);
    if (sourceBytes > 0) this.#copyPadded(batch.textView, batch.source.at[row], sourceBytes, at + Key.Text);
    return at + Key.Text + padded(sourceBytes);
  }

  #copyPadded(from: DataView, fromAt: number, length: number, at: number): void {
    if (length % 4 !== 0) this.view.setInt32(at + padded(length) - 4, 0);
    copyBytes(from, fromAt, length, this.view, at);
  }

  #grow(): void {
    const bytes = new Uint8Array(2 * this.view.byteLength);
    bytes.set(new Uint8Array(this.view.buffer));
    this.view = viewOf(bytes);
  }
}
