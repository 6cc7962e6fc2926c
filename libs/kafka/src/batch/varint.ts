/** Zigzag varints, always in their shortest form, since some clients refuse any other. */

export function varintBytes(value: number): number {
  const zigzag = (value << 1) ^ (value >> 31);
  return ((38 - Math.clz32(zigzag | 1)) * 37) >> 8;
}

/** Returns where it ends. */
export function writeVarint(bytes: Uint8Array, at: number, value: number): number {
  let zigzag = (value << 1) ^ (value >> 31);
  for (; (zigzag & ~0x7f) !== 0; zigzag >>>= 7) bytes[at++] = zigzag | 0x80;
  bytes[at] = zigzag;
  return at + 1;
}

/** For magnitudes below 2^52. Returns where it ends. */
export function writeVarlong(bytes: Uint8Array, at: number, value: number): number {
  let zigzag = value < 0 ? -2 * value - 1 : 2 * value;
  for (; zigzag > 0x7f; zigzag = Math.floor(zigzag / 128)) bytes[at++] = (zigzag % 128) | 0x80;
  bytes[at] = zigzag;
  return at + 1;
}

/** Reads past the end of its bytes as zeros, and stops after the longest form. The caller checks `at`. */
export class VarintReader {
  bytes: Uint8Array = new Uint8Array(0);
  at = 0;

  int(): number {
    const { bytes } = this;
    let { at } = this;
    let byte = bytes[at++];
    let zigzag = byte & 0x7f;
    for (let shift = 7; byte > 0x7f && shift < 35; shift += 7) {
      byte = bytes[at++];
      zigzag |= (byte & 0x7f) << shift;
    }
    this.at = at;
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }

  /** Stores `base` plus the number, so that no double is returned. */
  addLong(base: Float64Array, into: Float64Array, row: number): void {
    const { bytes } = this;
    let { at } = this;
    let byte = bytes[at++];
    const negative = byte & 1;
    let half = (byte & 0x7f) >> 1;
    for (let scale = 64; byte > 0x7f && scale < 2 ** 63; scale *= 128) {
      byte = bytes[at++];
      half += (byte & 0x7f) * scale;
    }
    this.at = at;
    into[row] = base[0] + (negative ? -half - 1 : half);
  }
}
