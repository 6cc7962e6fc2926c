import { open } from 'node:fs/promises';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { SieveError } from '@ticksieve/engine';
import { Transcoder } from '../text/encoding';
import { refuseOtherBytes } from './other-formats';

const CHUNK_BYTES = 65_536;

/** A file or standard input, inflated if it is gzip, and turned into UTF-8. */
export class ByteSource {
  /** The bytes are counted before inflating, so that they compare with `sizeBytes`. */
  bytesRead = 0;
  readonly #stream: Readable;
  readonly #chunks: AsyncGenerator<Buffer>;
  readonly #peeked: Buffer[] = [];

  private constructor(
    readonly name: string,
    readonly sizeBytes: number | undefined,
    stream: Readable,
    readonly transcoder: Transcoder | undefined,
    readonly chunkBytes = CHUNK_BYTES,
  ) {
    this.#stream = stream;
    this.#chunks = this.#decode(this.#inflate(this.#count(stream)));
  }

  static async open(path: string, encoding?: string, chunkBytes = CHUNK_BYTES): Promise<ByteSource> {
    const transcoder = Transcoder.from(encoding);
    if (path === '-') return new ByteSource('standard input', undefined, process.stdin, transcoder);
    const file = await open(path).catch((error: NodeJS.ErrnoException) => {
      const reason = error.code === 'ENOENT' ? 'there is no such file' : error.message;
      throw new SieveError('usage', 'input_unreadable', `Cannot read ${path}: ${reason}.`);
    });
    const stats = await file.stat();
    if (stats.isDirectory()) {
      await file.close();
      throw new SieveError('usage', 'input_unreadable', `${path} is a folder. Name the files in it.`);
    }
    const sizeBytes = stats.isFile() ? stats.size : undefined;
    return new ByteSource(
      path,
      sizeBytes,
      file.createReadStream({ highWaterMark: chunkBytes }),
      transcoder,
      chunkBytes,
    );
  }

  /** Undefined at the end. */
  async read(): Promise<Buffer | undefined> {
    return this.#peeked.shift() ?? this.#next();
  }

  /** Looks one chunk further ahead, which `read` will still give. */
  async peek(): Promise<Buffer | undefined> {
    const chunk = await this.#next();
    if (chunk !== undefined) this.#peeked.push(chunk);
    return chunk;
  }

  close(): void {
    this.#stream.destroy();
  }

  async #next(): Promise<Buffer | undefined> {
    try {
      return (await this.#chunks.next()).value ?? undefined;
    } catch (cause) {
      if (cause instanceof SieveError) throw cause;
      const { code, message } = cause as NodeJS.ErrnoException;
      const reason = code?.startsWith('Z_') ? `its gzip data is damaged or cut short (${message})` : message;
      throw new SieveError('fatal', 'input_unreadable', `Cannot read ${this.name}: ${reason}.`, { cause });
    }
  }

  async *#count(stream: Readable): AsyncGenerator<Buffer> {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      this.bytesRead += chunk.length;
      yield chunk;
    }
  }

  async *#decode(chunks: AsyncGenerator<Buffer>): AsyncGenerator<Buffer> {
    const { transcoder } = this;
    let first = true;
    for await (const chunk of chunks) {
      if (first) refuseOtherBytes(this.name, chunk, transcoder?.encoding);
      // A file's format and dialect are judged by its first chunk, so that chunk's size must not depend on the command.
      const cut = first && chunk.length > CHUNK_BYTES;
      first = false;
      for (const part of cut ? [chunk.subarray(0, CHUNK_BYTES), chunk.subarray(CHUNK_BYTES)] : [chunk])
        yield transcoder?.part(part) ?? part;
    }
    if (transcoder !== undefined) yield transcoder.last();
  }

  async *#inflate(chunks: AsyncGenerator<Buffer>): AsyncGenerator<Buffer> {
    const first = await chunks.next();
    if (first.done === true) return;
    const all = (async function* (): AsyncGenerator<Buffer> {
      yield first.value;
      yield* chunks;
    })();
    // Only UTF-16 text can start with gzip's first byte. An error in the pipeline comes out of its last stream.
    if (first.value[0] !== 0x1f || (first.value[1] ?? 0x8b) !== 0x8b) yield* all;
    else yield* pipeline(Readable.from(all), createGunzip({ chunkSize: this.chunkBytes }), () => undefined);
  }
}
