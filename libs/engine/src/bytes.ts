const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function encodeText(text: string): Uint8Array {
  return encoder.encode(text);
}

export function decodeText(bytes: Uint8Array, at = 0, length = bytes.length - at): string {
  return decoder.decode(bytes.subarray(at, at + length));
}

/**
 * Copies a short run of bytes. `TypedArray.set` would need a subarray, which is an allocation. Where the two
 * runs overlap, the copy must move towards the start.
 */
export function copyBytes(from: DataView, fromAt: number, length: number, to: DataView, toAt: number): void {
  const last = length - 4;
  if (last < 0) {
    for (let done = 0; done < length; done++) to.setUint8(toAt + done, from.getUint8(fromAt + done));
    return;
  }
  // The last word may overlap the one before it, which saves a loop over the odd bytes.
  const lastWord = from.getInt32(fromAt + last, true);
  let done = 0;
  // A double carries eight bytes for the price of four, unless they spell a NaN, whose bits may not survive.
  for (; done + 12 <= last; done += 16) {
    const first = from.getFloat64(fromAt + done, true);
    const second = from.getFloat64(fromAt + done + 8, true);
    if (first !== first || second !== second) break;
    to.setFloat64(toAt + done, first, true);
    to.setFloat64(toAt + done + 8, second, true);
  }
  for (; done < last; done += 4) to.setInt32(toAt + done, from.getInt32(fromAt + done, true), true);
  to.setInt32(toAt + last, lastWord, true);
}

/** The top bit of each byte of a word. A test of four bytes at once marks its finds with these bits. */
export const BYTE_MARKS = 0x80808080 | 0;

/** The place of the first marked byte in a little-endian word. */
export function firstMarked(marks: number): number {
  return (31 - Math.clz32(marks & -marks)) >> 3;
}

export function sameBytes(
  one: DataView,
  oneAt: number,
  length: number,
  other: DataView,
  otherAt: number,
): boolean {
  let done = 0;
  for (; done + 4 <= length; done += 4) {
    if (one.getInt32(oneAt + done, true) !== other.getInt32(otherAt + done, true)) return false;
  }
  for (; done < length; done++)
    if (one.getUint8(oneAt + done) !== other.getUint8(otherAt + done)) return false;
  return true;
}
