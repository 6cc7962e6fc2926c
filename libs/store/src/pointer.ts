import { crc32 } from './binaries';
import type { StoredPage } from '@ticksieve/engine';

/*   | 0xff | version | segment | offset | length | CRC-32 of each of four blocks |   Numbers are 4 bytes, little-endian. */
const TAG = 0xff;
const VERSION = 1;
export const BLOCKS = 4;
const CHECKSUMS_AT = 14;
const POINTER_BYTES = CHECKSUMS_AT + 4 * BLOCKS;
const LEAST_BLOCK_BYTES = 1024;

/** Where a log page lies. */
export interface Pointer {
  readonly segment: number;
  readonly offset: number;
  readonly length: number;
  /** One for each block, so that a part of the page can be read and checked alone. */
  readonly checksums: readonly number[];
}

export const blockBytes = (length: number): number => Math.max(LEAST_BLOCK_BYTES, Math.ceil(length / BLOCKS));

export function blockChecksum(page: Uint8Array, block: number): number {
  const bytes = blockBytes(page.length);
  const at = block * bytes;
  return at < page.length
    ? crc32(new Uint8Array(page.buffer, page.byteOffset + at, Math.min(bytes, page.length - at)))
    : 0;
}

export function pointTo(page: Uint8Array, segment: number, offset: number): Pointer {
  const checksums: number[] = [];
  for (let block = 0; block < BLOCKS; block++) checksums.push(blockChecksum(page, block));
  return { segment, offset, length: page.length, checksums };
}

export function encodePointer({ segment, offset, length, checksums }: Pointer): Uint8Array {
  const bytes = Buffer.allocUnsafe(POINTER_BYTES);
  bytes[0] = TAG;
  bytes[1] = VERSION;
  bytes.writeUInt32LE(segment, 2);
  bytes.writeUInt32LE(offset, 6);
  bytes.writeUInt32LE(length, 10);
  for (let block = 0; block < BLOCKS; block++)
    bytes.writeUInt32LE(checksums[block], CHECKSUMS_AT + 4 * block);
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
  const checksums = Array.from({ length: BLOCKS }, (_, block) => word(CHECKSUMS_AT + 4 * block));
  return { segment: word(2), offset: word(6), length: word(10), checksums };
}
