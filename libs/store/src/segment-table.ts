import type { StoredPage } from '@ticksieve/engine';
import type { Pointer } from './pointer';

/*
 *   | version | next segment | count | for each: segment, bytes, live bytes | highest keys, with spaces between |
 *
 * Numbers are 4 bytes, little-endian.
 */
const VERSION = 1;
const HEADER_BYTES = 12;
const SEGMENT_BYTES = 12;

/**
 * A new segment starts when the newest holds this share of the live bytes. That limits the dead pages that the oldest
 * segment can hold.
 */
const SHARE_OF_LIVE = 1 / 8;
const LEAST_FULL_BYTES = 1 << 20;
const MOST_FULL_BYTES = 256 << 20;

interface Segment {
  bytes: number;
  liveBytes: number;
}

/** Which segments exist and how much of each is live. It is stored in the same batch as the pointers that it counts. */
export class SegmentTable {
  readonly #segments = new Map<number, Segment>();
  /** For each first letter, the highest key that ever had a pointer. */
  readonly #highestKeys = new Map<string, string>();
  #nextSegment = 0;

  constructor(stored: StoredPage) {
    if (stored === undefined) return;
    const bytes = Buffer.from(stored.buffer, stored.byteOffset, stored.length);
    const version = bytes.readUInt32LE(0);
    if (version !== VERSION) throw new Error(`the segment table has the unknown version ${version}`);
    this.#nextSegment = bytes.readUInt32LE(4);
    const keysAt = HEADER_BYTES + SEGMENT_BYTES * bytes.readUInt32LE(8);
    for (let at = HEADER_BYTES; at < keysAt; at += SEGMENT_BYTES) {
      const segment = { bytes: bytes.readUInt32LE(at + 4), liveBytes: bytes.readUInt32LE(at + 8) };
      this.#segments.set(bytes.readUInt32LE(at), segment);
    }
    for (const key of bytes.toString('latin1', keysAt).match(/\S+/g) ?? [])
      this.#highestKeys.set(key[0], key);
  }

  get segments(): ReadonlyMap<number, Readonly<Segment>> {
    return this.#segments;
  }

  mayHavePointer(key: string): boolean {
    return key <= (this.#highestKeys.get(key[0]) ?? '');
  }

  /** Where the next pages go: the end of the newest segment, or a new one if that is full or gone. */
  end(): { segment: number; offset: number } {
    let liveBytes = 0;
    for (const segment of this.#segments.values()) liveBytes += segment.liveBytes;
    const fullBytes = Math.min(MOST_FULL_BYTES, Math.max(LEAST_FULL_BYTES, SHARE_OF_LIVE * liveBytes));
    const newest = this.#segments.get(this.#nextSegment - 1);
    return newest && newest.bytes < fullBytes
      ? { segment: this.#nextSegment - 1, offset: newest.bytes }
      : { segment: this.#nextSegment, offset: 0 };
  }

  add(key: string, pointer: Pointer): void {
    if (pointer.segment === this.#nextSegment)
      this.#segments.set(this.#nextSegment++, { bytes: 0, liveBytes: 0 });
    const segment = this.#segmentOf(pointer);
    segment.bytes += pointer.length;
    segment.liveBytes += pointer.length;
    if (!this.mayHavePointer(key)) this.#highestKeys.set(key[0], key);
  }

  /** True if that was the last pointer into its segment, which then leaves the table. */
  release(pointer: Pointer): boolean {
    const segment = this.#segmentOf(pointer);
    segment.liveBytes -= pointer.length;
    return segment.liveBytes === 0 && this.#segments.delete(pointer.segment);
  }

  encode(): Uint8Array {
    const numbers = [VERSION, this.#nextSegment, this.#segments.size];
    for (const [number, { bytes, liveBytes }] of this.#segments) numbers.push(number, bytes, liveBytes);
    const keys = [...this.#highestKeys.values()].join(' ');
    const bytes = Buffer.allocUnsafe(4 * numbers.length + keys.length);
    numbers.forEach((number, index) => bytes.writeUInt32LE(number, 4 * index));
    bytes.write(keys, 4 * numbers.length, 'latin1');
    return bytes;
  }

  #segmentOf(pointer: Pointer): Segment {
    const segment = this.#segments.get(pointer.segment);
    if (segment === undefined) throw new Error(`a pointer names the unknown segment ${pointer.segment}`);
    return segment;
  }
}
