import { closeSync, constants, openSync, read, readSync, writev } from 'node:fs';
import { readdir, rm, stat, truncate } from 'node:fs/promises';
import { promisify } from 'node:util';
import type { Glance } from '@ticksieve/engine';
import { allEnded } from './all-ended';
import { Descriptors, hold } from './descriptors';
import { blockBytes, blockChecksum, BLOCKS, type Pointer } from './pointer';

const SUFFIX = '.segment';
/**
 * Reading a few cached pages directly is faster than handing the read to an I/O thread. So a call reads synchronously
 * until this much time is spent. On a slow disk, that is after the first read.
 */
const BLOCKING_MS = 0.5;
const MOST_BLOCKING_BYTES = 64 << 10;
/** Linux caches a longer write in huge pages, which a virtual machine must often get back from its host first. */
const MOST_WRITE_BYTES = 256 << 10;

/** A read that takes longer than this went to the disk. */
const CACHED_READ_MS = 0.06;

/**
 * The buffer for the page that a look-up is reading. Reusing it keeps it in the processor's cache, and makes no
 * garbage.
 */
const shownBuffer = new ArrayBuffer(MOST_BLOCKING_BYTES);
const shownBytes = new Uint8Array(shownBuffer);

const readAt = promisify(read);
const writeAt = promisify(writev);

/** Neighbouring pages of one segment. */
interface Run {
  readonly segment: number;
  readonly offset: number;
  length: number;
  readonly pointers: Pointer[];
}

function runsOf(pointers: readonly Pointer[]): Run[] {
  const runs: Run[] = [];
  let run: Run | undefined;
  for (const pointer of [...pointers].sort((a, b) => a.segment - b.segment || a.offset - b.offset)) {
    const { segment, offset } = pointer;
    if (run?.segment !== segment || run.offset + run.length !== offset)
      runs.push((run = { segment, offset, length: 0, pointers: [] }));
    run.length += pointer.length;
    run.pointers.push(pointer);
  }
  return runs;
}

function check(
  page: Uint8Array,
  { segment, checksums }: Pointer,
  first = 0,
  end: number = BLOCKS,
): Uint8Array {
  for (let block = first; block < end; block++) {
    if (blockChecksum(page, block) !== checksums[block])
      throw new Error(`a page in segment ${segment} fails its checksum`);
  }
  return page;
}

/** Reads the blocks that cover a span, into their places in the page. */
function readSpan(fd: number, pointer: Pointer, { from, to }: Glance['spans'][number]): Uint8Array {
  const { segment, offset, length } = pointer;
  const size = blockBytes(length);
  const first = Math.floor(Math.min(from, length - 1) / size);
  const end = Math.ceil(Math.min(to, length) / size);
  const at = first * size;
  const bytes = Math.min(end * size, length) - at;
  if (readSync(fd, shownBytes, at, bytes, offset + at) < bytes)
    throw new Error(`segment ${segment} is cut short`);
  return check(new Uint8Array(shownBuffer, 0, length), pointer, first, end);
}

/** Takes the pages for the next write. Here and below, `left` holds the remaining pages in reverse order. */
function nextPiece(left: readonly Uint8Array[]): Uint8Array[] {
  const piece: Uint8Array[] = [];
  for (let index = left.length - 1, room = MOST_WRITE_BYTES; index >= 0 && room > 0; index--) {
    const page = left[index];
    piece.push(page.length > room ? page.subarray(0, room) : page);
    room -= page.length;
  }
  return piece;
}

function dropWritten(left: Uint8Array[], bytes: number): void {
  while (left.length > 0 && bytes >= left[left.length - 1].length) bytes -= left.pop()?.length ?? 0;
  if (bytes > 0) left[left.length - 1] = left[left.length - 1].subarray(bytes);
}

/**
 * Numbered files that hold nothing but pages, end to end. They are never synced: Kafka has every page, and a
 * checksum finds what a power cut lost. Files are open only briefly, so an idle store holds no descriptor.
 */
export class SegmentFiles {
  readonly #dir: string;
  readonly #held = new Descriptors((segment) => this.#pathOf(segment));

  constructor(dir: string) {
    this.#dir = dir;
  }

  /** Removes the files and bytes that a kill left without pointers. Fails if any that should exist are missing. */
  async trimTo(segments: ReadonlyMap<number, { readonly bytes: number }>): Promise<void> {
    for (const name of await readdir(this.#dir)) {
      if (name.endsWith(SUFFIX) && !segments.has(parseInt(name, 10))) await rm(`${this.#dir}/${name}`);
    }
    for (const [segment, { bytes }] of segments) {
      const { size } = await stat(this.#pathOf(segment));
      if (size < bytes) throw new Error(`segment ${segment} is cut short`);
      if (size > bytes) await truncate(this.#pathOf(segment), bytes);
    }
  }

  async append(segment: number, offset: number, pages: Uint8Array[]): Promise<void> {
    if (pages.length === 0) return;
    const fd = openSync(this.#pathOf(segment), constants.O_WRONLY | constants.O_CREAT);
    try {
      // A write to a disk that is filling up may store only some bytes and report no error. The error comes when the
      // rest is written.
      const left = pages.toReversed();
      for (let at = offset; left.length > 0;) {
        const { bytesWritten } = await writeAt(fd, nextPiece(left), at);
        dropWritten(left, bytesWritten);
        at += bytesWritten;
      }
    } finally {
      closeSync(fd);
    }
  }

  /** Each run of neighbours takes one read and one buffer. */
  async read(pointers: readonly Pointer[]): Promise<Map<Pointer, Uint8Array>> {
    const pages = new Map<Pointer, Uint8Array>();
    const fds = new Descriptors((segment) => this.#pathOf(segment));
    const blockUntilMs = performance.now() + BLOCKING_MS;
    const readRun = async ({ segment, offset, length, pointers: inRun }: Run): Promise<void> => {
      const fd = fds.of(segment);
      const bytes = Buffer.allocUnsafeSlow(length);
      const bytesRead =
        length <= MOST_BLOCKING_BYTES && performance.now() < blockUntilMs
          ? readSync(fd, bytes, 0, length, offset)
          : (await readAt(fd, bytes, 0, length, offset)).bytesRead;
      if (bytesRead < length) throw new Error(`segment ${segment} is cut short`);
      for (const pointer of inRun) {
        const page = bytes.subarray(pointer.offset - offset, pointer.offset - offset + pointer.length);
        pages.set(pointer, check(page, pointer));
      }
    };
    try {
      await allEnded(runsOf(pointers).map(readRun));
      return pages;
    } finally {
      fds.close();
    }
  }

  /**
   * Reads pages synchronously and passes each to the caller, and marks those that it has passed. It stops once
   * several reads have had to wait for the disk.
   */
  show(pointers: readonly (Pointer | undefined)[], { spans, show }: Glance): Uint8Array {
    const shown = new Uint8Array(pointers.length);
    hold(this.#held);
    let lastMs = performance.now();
    for (let index = 0, slowReads = 0; index < pointers.length && slowReads <= 2 + index / 16; index++) {
      const pointer = pointers[index];
      if (pointer === undefined || pointer.length > shownBytes.length) continue;
      show(index, readSpan(this.#held.of(pointer.segment), pointer, spans[index]));
      shown[index] = 1;
      const nowMs = performance.now();
      if (nowMs - lastMs > CACHED_READ_MS) slowReads++;
      lastMs = nowMs;
    }
    return shown;
  }

  remove(segment: number): Promise<void> {
    return rm(this.#pathOf(segment), { force: true });
  }

  #pathOf(segment: number): string {
    return `${this.#dir}/${segment}${SUFFIX}`;
  }
}
