/*
 * What identifies a tick in the journal. Equal ids give equal keys, so keys are hashed and compared as they lie.
 *
 *   0        4       8
 *   | symbol | shape | source | id |      shape, from its lowest bit | id's length (16) | source's length (12) | form |
 *
 * Source and id are padded with zeros to whole words.
 */
export const Key = { Symbol: 0, Shape: 4, Text: 8 } as const;

/** The bits of a shape that say how the id is spelt. With none of them, it is plain text. */
export const IdForm = {
  /** The id is all digits and the letters a to f, and a word holds eight of them. Its length counts those. */
  Hex: 1 << 28,
  /** The id is hex, apart from the four dashes of a UUID, which are left out. */
  Dashed: 1 << 29,
  /** The id is a sequence number and a time. */
  Sequence: 1 << 30,
} as const;

export const SOURCE_SHIFT = 16;
export const LENGTH_MASK: number = (1 << SOURCE_SHIFT) - 1;

const UUID_BYTES = 36;
const UUID_DIGITS = 32;
/** Where each four digits of a UUID start. */
const UUID_GROUPS = Int32Array.of(0, 4, 9, 14, 19, 24, 28, 32);
const DASH = 0x2d;
const ZEROS = 0x30303030;
const NIBBLES = 0x0f0f0f0f;
const ONES = 0x01010101;

export const padded = (bytes: number): number => (bytes + 3) & ~3;

export const sourceBytes = (shape: number): number => (shape >>> SOURCE_SHIFT) & 0xfff;

/** Where the id starts in a key of this shape. */
export const idOffset = (shape: number): number => Key.Text + padded(sourceBytes(shape));

export function bytesOfKey(shape: number): number {
  const length = shape & LENGTH_MASK;
  return idOffset(shape) + padded((shape & IdForm.Hex) === 0 ? length : (length + 1) >> 1);
}

/** Copies a text into `words` from `word` on. Here and below, it reads whole words, so up to 3 bytes past the text. */
export function writePadded(
  text: DataView,
  at: number,
  length: number,
  words: Int32Array,
  word: number,
): void {
  for (const end = word + (length >> 2); word < end; at += 4) words[word++] = text.getInt32(at, true);
  if ((length & 3) !== 0) words[word] = text.getInt32(at, true) & ((1 << (8 * (length & 3))) - 1);
}

/** Writes an id in its shortest form, and returns its part of the shape. */
export function writeId(text: DataView, at: number, length: number, words: Int32Array, word: number): number {
  const dashed = length === UUID_BYTES && hasDashes(text, at);
  const digits = dashed ? UUID_DIGITS : length;
  for (let done = 0, next = word; done < digits; done += 8) {
    const low = valuesOf(text, at + groupOffset(done, dashed), digits - done);
    const high =
      done + 4 < digits ? valuesOf(text, at + groupOffset(done + 4, dashed), digits - done - 4) : 0;
    if ((low | high) < 0) {
      writePadded(text, at, length, words, word);
      return length;
    }
    words[next++] = low | (high << 4);
  }
  return digits | IdForm.Hex | (dashed ? IdForm.Dashed : 0);
}

/** Spells out the id of the key at `at`, and returns its length. `into` needs room for whole words. */
export function readId(key: DataView, at: number, into: DataView): number {
  const shape = key.getInt32(at + Key.Shape, true);
  const from = at + idOffset(shape);
  const length = shape & LENGTH_MASK;
  const dashed = (shape & IdForm.Dashed) !== 0;
  for (let done = 0; done < length; done += 4) {
    const word =
      (shape & IdForm.Hex) === 0
        ? key.getInt32(from + done, true)
        : spell((key.getInt32(from + 4 * (done >> 3), true) >> (done & 4)) & NIBBLES);
    into.setInt32(groupOffset(done, dashed), word, true);
    // Where no dash belongs, the next digits take its place.
    if (dashed) into.setUint8(groupOffset(done, dashed) + 4, DASH);
  }
  return dashed ? UUID_BYTES : length;
}

function hasDashes(text: DataView, at: number): boolean {
  return (
    text.getUint8(at + 8) === DASH &&
    text.getUint8(at + 13) === DASH &&
    text.getUint8(at + 18) === DASH &&
    text.getUint8(at + 23) === DASH
  );
}

/** Where the four characters start that follow `done` others. */
function groupOffset(done: number, dashed: boolean): number {
  return dashed ? UUID_GROUPS[done >> 2] : done;
}

/** The values of up to four hex digits, one in each byte, or -1 where a character is no such digit. */
function valuesOf(text: DataView, at: number, most: number): number {
  let word = text.getInt32(at, true);
  if (most < 4) word = ((word ^ ZEROS) & ((1 << (8 * most)) - 1)) ^ ZEROS;
  const values = ((word & NIBBLES) + Math.imul((word >> 6) & ONES, 9)) & NIBBLES;
  return spell(values) === word ? values : -1;
}

/** The hex digits for the values in four bytes. A value from 10 on becomes a letter, 39 characters further. */
function spell(values: number): number {
  return (values + ZEROS + Math.imul(((values + 6 * ONES) >> 4) & ONES, 39)) | 0;
}
