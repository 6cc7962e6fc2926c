import { copyBytes } from '../bytes';
import { finish, mix } from '../hash';
import { bytesOfKey, IdForm, idOffset, Key, SOURCE_SHIFT, writeId, writePadded } from '../journal/key';
import { doubled } from '../state/names';
import { Verdict, type TickBatch } from '../tick/batch';

const SEQUENCE_ID_BYTES = 16;
const KeyWord = { Symbol: Key.Symbol >> 2, Shape: Key.Shape >> 2, Text: Key.Text >> 2 };

/** The low four bits of each of the four bytes before `end`, of which only the last `length` belong to the id. */
function digitsBefore(text: DataView, end: number, length: number): number {
  let word = 0;
  if (length >= 4) word = text.getInt32(end - 4);
  else for (let at = end - length; at < end; at++) word = (word << 8) | text.getUint8(at);
  const pairs = (word & 0x000f000f) | ((word >>> 4) & 0x00f000f0);
  return (pairs & 0xff) | ((pairs >>> 8) & 0xff00);
}

/** The keys of a batch's rows, laid out as in the journal, with their hashes. Reused. */
export class Keys {
  /** Two views of the same memory. V8 reads a typed array at half the cost of a `DataView`. */
  words = new Int32Array(512);
  view = new DataView(this.words.buffer);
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
    this.starts = new Int32Array(rows + 1);
    this.identified = new Uint8Array(rows);
    this.first = new Int32Array(rows);
    this.second = new Int32Array(rows);
    this.rank = new Float64Array(rows);
  }

  /** Makes the key of each row from its symbol's number. A row whose address is 0 gets none. */
  fill(batch: TickBatch, symbols: Int32Array, addresses: Int32Array): void {
    const { starts, identified, rank } = this;
    const { count, verdict, textView: text, source } = batch;
    let { words } = this;
    let word = 0;
    for (let row = 0; row < count; row++) {
      starts[row] = 4 * word;
      identified[row] = 0;
      if (addresses[row] === 0) continue;
      const id = batch.idColumn(row);
      const pending = verdict[row] === Verdict.Pending;
      const length = pending ? id.length[row] : 0;
      const sourceLength = source.length[row];
      if (word + ((length + sourceLength) >> 2) + 9 > words.length) words = this.#grow();
      let shape = sourceLength << SOURCE_SHIFT;
      const idWord = word + (idOffset(shape) >> 2);
      writePadded(text, source.at[row], sourceLength, words, word + KeyWord.Text);
      if (length > 0) {
        const end = id.at[row] + length;
        shape |= writeId(text, end - length, length, words, idWord);
        const high =
          digitsBefore(text, end - 8, length - 8) * 2 ** 16 + digitsBefore(text, end - 4, length - 4);
        rank[row] = high * 2 ** 16 + digitsBefore(text, end, length);
        identified[row] = 1;
      } else if (pending && !Number.isNaN(batch.seq[row])) {
        shape |= IdForm.Sequence | SEQUENCE_ID_BYTES;
        this.#useSequence(batch, row, 4 * idWord);
      }
      words[word + KeyWord.Symbol] = symbols[row];
      words[word + KeyWord.Shape] = shape;
      word += bytesOfKey(shape) >> 2;
    }
    starts[count] = 4 * word;
    this.#hash(count);
  }

  /** Makes a key from the journal the only row. */
  take(page: DataView, at: number, bytes: number): void {
    copyBytes(page, at, bytes, this.view, 0);
    this.starts[1] = bytes;
    this.#hash(1);
  }

  #hash(rows: number): void {
    const { words, starts, seed, hashMask } = this;
    for (let row = 0, word = 0; row < rows; row++) {
      let first = seed;
      let second = ~first;
      for (const end = starts[row + 1] >> 2; word < end; word++) {
        first = mix(first, words[word]);
        second = (Math.imul((second << 13) | (second >>> 19), 0x85ebca6b) + first) | 0;
      }
      this.first[row] = finish(first ^ (second >>> 7)) & hashMask;
      this.second[row] = finish(second) & hashMask;
    }
  }

  /** The row's sequence number and time stand in for an id. */
  #useSequence(batch: TickBatch, row: number, at: number): void {
    // Adding 0 turns -0 into 0.
    this.view.setFloat64(at, batch.seq[row] + 0, true);
    this.view.setFloat64(at + 8, batch.timeUs[row] + 0, true);
    this.rank[row] = batch.timeUs[row];
    this.identified[row] = 1;
  }

  /** The longest key is shorter than the first buffer, so doubling always makes room. */
  #grow(): Int32Array<ArrayBuffer> {
    this.words = doubled(this.words);
    this.view = new DataView(this.words.buffer);
    return this.words;
  }
}
