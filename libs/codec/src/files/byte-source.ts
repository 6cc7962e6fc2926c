import { open, type FileHandle } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { SieveError } from '@ticksieve/engine';
import { Transcoder } from '../text/encoding';
import { refuseOtherBytes } from './other-formats';

const CHUNK_BYTES = 65_536;
/** About one batch of CSV rows. */
export const BATCH_CHUNK_BYTES = 256 * 1024;

interface Input {
  /** Each is valid until the next is asked for. */
  readonly chunks: AsyncIterable<Buffer>;
  close(): void;
}

/** Reads one chunk ahead, into two buffers in turn. A stream's new buffers would set off a full collection every 12 MB. */
async function* chunksOf(file: FileHandle, chunkBytes: number): AsyncGenerator<Buffer> {
  let spare = Buffer.alloc(chunkBytes);
  for (let reading = file.read({ buffer: Buffer.alloc(chunkBytes) }); ;) {
    const { buffer, bytesRead } = await reading;
    if (bytesRead === 0) return;
    [reading, spare] = [file.read({ buffer: spare }), buffer];
    // A failure surfaces at the next wait.
    reading.catch(() => undefined);
    yield buffer.subarray(0, bytesRead);
  }
}

/** A file or standard input, inflated if it is gzip, and turned into UTF-8. */
export class ByteSource {
  /** The bytes are counted before inflating, so that they compare with `sizeBytes`. */
  bytesRead = 0;
  readonly #input: Input;
  readonly #chunks: AsyncGenerator<Buffer>;
  readonly #peeked: Buffer[] = [];

  private constructor(
    readonly name: string,
    readonly sizeBytes: number | undefined,
    input: Input,
    readonly transcoder: Transcoder | undefined,
    readonly chunkBytes = CHUNK_BYTES,
  ) {
    this.#input = input;
    this.#chunks = this.#decode(this.#inflate(this.#count(input.chunks)));
  }

  static async open(path: string, encoding?: string, chunkBytes = CHUNK_BYTES): Promise<ByteSource> {
    const transcoder = Transcoder.from(encoding);
    if (path === '-') {
      const input = { chunks: process.stdin, close: () => process.stdin.destroy() };
      return new ByteSource('standard input', undefined, input, transcoder);
    }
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
    const input = { chunks: chunksOf(file, chunkBytes), close: () => void file.close() };
    return new ByteSource(path, sizeBytes, input, transcoder, chunkBytes);
  }

  /** Undefined at the end. The chunk is valid until the next call. */
  async read(): Promise<Buffer | undefined> {
    return this.#peeked.shift() ?? this.#next();
  }

  /** Looks one chunk further ahead, which `read` will still give. */
  async peek(): Promise<Buffer | undefined> {
    const chunk = await this.#next();
    if (chunk !== undefined) this.#peeked.push(Buffer.from(chunk));
    return chunk;
  }

  close(): void {
    this.#input.close();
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

  async *#count(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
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
    else yield* pipeline(copies(all), createGunzip({ chunkSize: this.chunkBytes }), () => undefined);
  }
}

/** A stream may still hold a small chunk when it asks for the next. */
async function* copies(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) yield Buffer.from(chunk);
}
