import { loadNative } from '@ticksieve/runtime';
import { createRequire } from 'node:module';
import type * as Lz4 from 'lz4-napi';
import type * as Snappy from 'snappy';
import type { CompressionCodec, Compressors } from 'hyparquet';
import { brotliDecompressSync, gunzipSync } from 'node:zlib';

type Decompress = (bytes: Uint8Array, size: number) => Uint8Array;

async function lz4Block(): Promise<Decompress> {
  const { uncompressSync } = loadNative<typeof Lz4>(createRequire(import.meta.url), 'lz4-napi');
  return (bytes, size) => uncompressSync(Buffer.concat([new Uint8Array(Uint32Array.of(size).buffer), bytes]));
}

/** Hadoop puts two sizes before each block. Other writers give the same codec's name to one bare block. */
async function lz4Hadoop(): Promise<Decompress> {
  const expand = await lz4Block();
  return (bytes, size) => {
    const framed = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    const blocks: [Uint8Array, number][] = [];
    let at = 0;
    while (at + 8 <= framed.length) {
      const end = at + 8 + framed.readUInt32BE(at + 4);
      blocks.push([framed.subarray(at + 8, end), framed.readUInt32BE(at)]);
      at = end;
    }
    const isFramed = at === framed.length && blocks.reduce((sum, block) => sum + block[1], 0) === size;
    return isFramed ? Buffer.concat(blocks.map((block) => expand(...block))) : expand(bytes, size);
  };
}

const LOADERS: Partial<Record<CompressionCodec, () => Promise<Decompress>>> = {
  GZIP: async () => (bytes, size) => gunzipSync(bytes, { maxOutputLength: size + 1 }),
  BROTLI: async () => (bytes, size) => brotliDecompressSync(bytes, { maxOutputLength: size + 1 }),
  LZ4: lz4Hadoop,
  LZ4_RAW: lz4Block,
  SNAPPY: async () => {
    const { uncompressSync } = loadNative<typeof Snappy>(createRequire(import.meta.url), 'snappy');
    return (bytes) => uncompressSync(bytes) as Buffer;
  },
  ZSTD: async () => {
    const zstd = await import('@bokuweb/zstd-wasm');
    await zstd.init();
    return (bytes, size) => zstd.decompress(bytes, { defaultHeapSize: size });
  },
};

const loaded: Partial<Record<CompressionCodec, Promise<Decompress>>> = {};

/** Loads only the libraries for these codecs. */
export async function loadDecompressors(codecs: Iterable<CompressionCodec>): Promise<Compressors> {
  const decompressors: Compressors = {};
  for (const codec of codecs) decompressors[codec] = await (loaded[codec] ??= LOADERS[codec]?.());
  return decompressors;
}
