import type { StoredPage } from '@ticksieve/engine';

/*   | 0xff | version | segment | offset | length | CRC-32 of the page |   Numbers are 4 bytes, little-endian. */
const TAG = 0xff;
const VERSION = 1;
const POINTER_BYTES = 18;

/** Where a log page lies. */
export interface Pointer {
  readonly segment: number;
  readonly offset: number;
  readonly length: number;
  readonly checksum: number;
}

export function encodePointer({ segment, offset, length, checksum }: Pointer): Uint8Array {
  const bytes = Buffer.allocUnsafe(POINTER_BYTES);
  bytes[0] = TAG;
  bytes[1] = VERSION;
  bytes.writeUInt32LE(segment, 2);
  bytes.writeUInt32LE(offset, 6);
  bytes.writeUInt32LE(length, 10);
  bytes.writeUInt32LE(checksum, 14);
  return bytes;
}

/**
 * Undefined where the value is the page itself, as in a store of version 0.1.0. Such a page never looks
 * like a pointer: a journal page starts with its version, and an index page's length is a multiple of 4.
 */
export function decodePointer(value: StoredPage): Pointer | undefined {
  if (value?.length !== POINTER_BYTES || value[0] !== TAG) return undefined;
  if (value[1] !== VERSION) throw new Error(`a pointer has the unknown version ${value[1]}`);
  const word = (at: number): number =>
    (value[at] | (value[at + 1] << 8) | (value[at + 2] << 16) | (value[at + 3] << 24)) >>> 0;
  return { segment: word(2), offset: word(6), length: word(10), checksum: word(14) };
}
