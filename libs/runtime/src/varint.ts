// Zigzag varints, as Kafka's records and Avro both have them. They are written in their shortest form, since
// some clients refuse any other. A function that writes takes a position and returns the next one.

const CONTINUED = 0x80808080 | 0;
/** The zigzag bits of a long are handled 28 at a time. The first 28 hold the sign and this many values. */
const LOW_RANGE = 2 ** 27;

export function varintBytes(value: number): number {
  return ((38 - Math.clz32(((value << 1) ^ (value >> 31)) | 1)) * 37) >> 8;
}

/** Takes a 32-bit integer. */
export function writeVarint(to: DataView, at: number, value: number): number {
  if (value >>> 6 === 0) {
    to.setUint8(at, value << 1);
    return at + 1;
  }
  if (value >>> 13 !== 0) return writeBits(to, at, (value << 1) ^ (value >> 31));
  to.setUint8(at, (value << 1) | 0x80);
  to.setUint8(at + 1, value >> 6);
  return at + 2;
}

function writeBits(to: DataView, at: number, bits: number): number {
  for (; bits >>> 7 !== 0; bits >>>= 7) to.setUint8(at++, bits | 0x80);
  to.setUint8(at, bits);
  return at + 1;
}

/** Takes a whole number of a size below 2^63. It comes from a column, so that no double is boxed. */
export function writeVarlong(to: DataView, at: number, column: Float64Array, row: number): number {
  const value = column[row];
  const sign = value < 0 ? 1 : 0;
  const size = sign === 1 ? -value - 1 : value;
  const high = Math.floor(size / LOW_RANGE);
  const low = ((size - high * LOW_RANGE) << 1) | sign;
  if (high === 0) return writeBits(to, at, low);
  to.setInt32(at, spread(low) | CONTINUED, true);
  if (high < 2 ** 21) return writeBits(to, at + 4, high | 0);
  // Times in microseconds end here, with eight bytes.
  const goesOn = high >= 2 ** 28;
  to.setInt32(at + 4, spread(high | 0) | (goesOn ? CONTINUED : 0x808080), true);
  return goesOn ? writeBits(to, at + 8, (high / 2 ** 28) | 0) : at + 8;
}

/** Moves the low 28 bits into the low seven of each of four bytes. */
function spread(bits: number): number {
  return (bits & 0x7f) | ((bits << 1) & 0x7f00) | ((bits << 2) & 0x7f0000) | ((bits << 3) & 0x7f000000);
}

/** The reverse of `spread`. */
function gather(word: number): number {
  return (word & 0x7f) | ((word >> 1) & 0x3f80) | ((word >> 2) & 0x1fc000) | ((word >> 3) & 0xfe00000);
}

/** Reads past the end of its bytes as zeros, and stops after the longest form. The caller checks `at`. */
export class VarintReader {
  bytes: Uint8Array = new Uint8Array(0);
  view: DataView = new DataView(this.bytes.buffer);
  at = 0;
  // The zigzag bits of the latest long: 28, 28 and the rest. `top` is above 255 where it was malformed.
  low = 0;
  middle = 0;
  top = 0;

  /** The view must cover the same bytes. */
  use(bytes: Uint8Array, view: DataView): void {
    this.bytes = bytes;
    this.view = view;
  }

  int(): number {
    const { bytes } = this;
    let { at } = this;
    let byte = bytes[at++];
    let zigzag = byte & 0x7f;
    for (let shift = 7; byte > 0x7f && shift < 35; shift += 7)
      zigzag |= ((byte = bytes[at++]) & 0x7f) << shift;
    this.at = at;
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }

  /** Stores the number, rounded if it is beyond 2^53, so that no double is returned. */
  long(into: Float64Array, row: number): void {
    const { at, view } = this;
    if (at + 8 > this.bytes.length) return this.#longByBytes(into, row);
    const first = view.getInt32(at, true);
    const second = view.getInt32(at + 4, true);
    const endsInFirst = ~first & CONTINUED;
    const ends = endsInFirst === 0 ? ~second & CONTINUED : endsInFirst;
    if (ends === 0) return this.#longByBytes(into, row);
    // Every bit of the word up to the end of the varint's last byte.
    const mask = ends ^ (ends - 1);
    const low = gather(endsInFirst === 0 ? first : first & mask);
    const middle = endsInFirst === 0 ? gather(second & mask) : 0;
    this.at = at + (endsInFirst === 0 ? 8 : 4) - (Math.clz32(mask) >> 3);
    this.#store(low, middle, 0, into, row);
  }

  #longByBytes(into: Float64Array, row: number): void {
    const { bytes } = this;
    let { at } = this;
    let low = 0;
    let middle = 0;
    let top = 0;
    let byte = 0x80;
    for (let shift = 0; byte > 0x7f && shift < 28; shift += 7) low |= ((byte = bytes[at++]) & 0x7f) << shift;
    for (let shift = 0; byte > 0x7f && shift < 28; shift += 7)
      middle |= ((byte = bytes[at++]) & 0x7f) << shift;
    for (let shift = 0; byte > 0x7f && shift < 14; shift += 7) top |= ((byte = bytes[at++]) & 0x7f) << shift;
    this.at = at;
    this.#store(low, middle, byte > 0x7f ? 0x100 : top, into, row);
  }

  #store(low: number, middle: number, top: number, into: Float64Array, row: number): void {
    this.low = low;
    this.middle = middle;
    this.top = top;
    const size = (top * 2 ** 28 + middle) * LOW_RANGE + ((low >> 1) + (low & 1));
    into[row] = low & 1 ? -size : size;
  }
}
