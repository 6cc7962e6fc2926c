import { BYTE_MARKS, firstMarked, markNonDigits } from '@ticksieve/engine';

export const QUOTE = 0x22;
export const BACKSLASH = 0x5c;
const EACH_BYTE = 0x01010101;

/** Marks the first quote, backslash or control character in a word. Later bytes may be marked by mistake. */
function markStop(word: number): number {
  const quotes = (word ^ (QUOTE * EACH_BYTE)) - EACH_BYTE;
  const backslashes = (word ^ (BACKSLASH * EACH_BYTE)) - EACH_BYTE;
  return (quotes | backslashes | (word - 0x20 * EACH_BYTE)) & ~word & BYTE_MARKS;
}

/** Where the first quote, backslash or control character is, or `end`. */
export function plainEnd(view: DataView, at: number, end: number): number {
  for (; at + 4 <= end; at += 4) {
    const marks = markStop(view.getInt32(at, true));
    if (marks !== 0) return at + firstMarked(marks);
  }
  while (at < end && (markStop(view.getUint8(at)) & 0x80) === 0) at++;
  return at;
}

export function digitsEnd(view: DataView, at: number, end: number): number {
  for (; at + 4 <= end; at += 4) {
    const marks = markNonDigits(view.getInt32(at, true));
    if (marks !== 0) return at + firstMarked(marks);
  }
  while (at < end && (markNonDigits(view.getUint8(at)) & 0x80) === 0) at++;
  return at;
}
