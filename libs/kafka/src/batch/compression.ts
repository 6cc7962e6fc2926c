import { loadNative } from '@ticksieve/runtime';
import { createRequire } from 'node:module';
import type * as Lz4 from 'lz4-napi';
import type * as Snappy from 'snappy';
import { gunzipSync, gzipSync } from 'node:zlib';
import { COMPRESSIONS, type Compression } from '../settings';
import { MAX_BATCH_BYTES } from './layout';

export interface Codec {
  readonly id: number;
  compress(bytes: Buffer): Uint8Array;
  /** Throws on damage, and before it would allocate more than `MAX_BATCH_BYTES`. */
  expand(bytes: Buffer): Uint8Array;
}

/**
 * The Java client frames snappy data as this magic number, two version numbers, and then blocks that each start with
 * their size.
 */
const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;
const LZ4_MAGIC = 0x184d2204;
const LZ4_BEST_RATIO = 255;
const ZSTD_MAGIC = 0xfd2fb528;

function checkExpansion(bytes: number): void {
  if (bytes > MAX_BATCH_BYTES) throw new Error(`it expands to more than ${MAX_BATCH_BYTES >> 20} MB`);
}

function snappyBlocks(bytes: Buffer): Buffer[] {
  if (!XERIAL_MAGIC.equals(bytes.subarray(0, XERIAL_MAGIC.length))) return [bytes];
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length;) {
    const end = at + 4 + bytes.readUInt32BE(at);
    if (end === at + 4 || end > bytes.length) throw new Error('a snappy block has a wrong size');
    blocks.push(bytes.subarray(at + 4, end));
    at = end;
  }
  return blocks;
}

function snappyExpandedBytes(block: Buffer): number {
  let size = 0;
  for (let at = 0; at < 5; at++) {
    size += (block.readUInt8(at) & 0x7f) * 128 ** at;
    if (block[at] < 0x80) break;
  }
  return size;
}

/**
 * Gives an upper bound on the expanded size of an LZ4 frame, and where the frame ends. A frame need not state its
 * size, so the bound is summed from its blocks.
 */
function measureLz4(bytes: Buffer): { atMostBytes: number; end: number } {
  if (bytes.readUInt32LE() !== LZ4_MAGIC) throw new Error('it is not an LZ4 frame');
  const flags = bytes.readUInt8(4);
  const blockBytes = 256 << (2 * ((bytes.readUInt8(5) >> 4) & 7));
  const [dictionaryId, frameChecksum, contentSize, blockChecksum] = [
    (flags & 1) * 4,
    flags & 4,
    flags & 8,
    (flags & 16) / 4,
  ];
  let at = 7 + contentSize + dictionaryId;
  let atMostBytes = 0;
  for (let size; (size = bytes.readUInt32LE(at) & 0x7fffffff) !== 0; at += 4 + size + blockChecksum) {
    atMostBytes += Math.min(blockBytes, size * LZ4_BEST_RATIO);
  }
  return { atMostBytes, end: at + 4 + frameChecksum };
}

/** Gives the expanded size that a zstd frame's header states, or 0 if it states none. */
function zstdStatedBytes(bytes: Buffer): number {
  if (bytes.readUInt32LE() !== ZSTD_MAGIC) throw new Error('it is not a zstd frame');
  const descriptor = bytes.readUInt8(4);
  const at = 5 + (descriptor & 0x20 ? 0 : 1) + [0, 1, 2, 4][descriptor & 3];
  const width = descriptor >> 6;
  if (width < 2) return 0; // at most 64 KB
  return width === 2 ? bytes.readUInt32LE(at) : Number(bytes.readBigUInt64LE(at));
}

const LOADERS: Readonly<Record<Exclude<Compression, 'none'>, () => Promise<Omit<Codec, 'id'>>>> = {
  gzip: async () => ({
    compress: (bytes) => gzipSync(bytes, { level: 1 }),
    expand: (bytes) => gunzipSync(bytes, { maxOutputLength: MAX_BATCH_BYTES }),
  }),
  snappy: async () => {
    const snappy = loadNative<typeof Snappy>(createRequire(import.meta.url), 'snappy');
    const expand = (bytes: Buffer): Buffer => {
      const blocks = snappyBlocks(bytes);
      checkExpansion(blocks.reduce((total, block) => total + snappyExpandedBytes(block), 0));
      const expanded = blocks.map((block) => snappy.uncompressSync(block) as Buffer);
      return expanded.length === 1 ? expanded[0] : Buffer.concat(expanded);
    };
    return { compress: (bytes) => snappy.compressSync(bytes), expand };
  },
  lz4: async () => {
    const lz4 = loadNative<typeof Lz4>(createRequire(import.meta.url), 'lz4-napi');
    const expand = (bytes: Buffer): Buffer => {
      const { atMostBytes, end } = measureLz4(bytes);
      checkExpansion(atMostBytes);
      if (end !== bytes.length) throw new Error('its LZ4 frame does not end with it');
      return lz4.decompressFrameSync(bytes);
    };
    return { compress: (bytes) => lz4.compressFrameSync(bytes), expand };
  },
  zstd: async () => {
    const zstd = await import('@bokuweb/zstd-wasm');
    await zstd.init();
    const expand = (bytes: Buffer): Uint8Array => {
      checkExpansion(zstdStatedBytes(bytes));
      // Only the part of this heap that the output fills takes up real memory.
      return zstd.decompress(bytes, { defaultHeapSize: MAX_BATCH_BYTES });
    };
    return { compress: (bytes) => zstd.compress(bytes, 1), expand };
  },
};

const loading: Promise<Codec>[] = [];
const loaded: (Codec | undefined)[] = [];

/** Loads the codec that has this number in Kafka. A library is loaded only once a batch needs it. */
export function loadCodec(id: number): Promise<Codec> {
  const name = COMPRESSIONS[id] as keyof typeof LOADERS;
  return (loading[id] ??= LOADERS[name]().then((codec) => (loaded[id] = { id, ...codec })));
}

export function loadedCodec(id: number): Codec | undefined {
  return loaded[id];
}
