import { TextBuffer } from '@ticksieve/codec';
import { closeSync, openSync, writeFile } from 'node:fs';
import { promisify } from 'node:util';
import { STANDARD_STREAM } from './input-files';

const WRITE_BYTES = 512 * 1024;

/** One buffer is filled while the other is written, so the system's copying runs on another core. */
export class OutputFile {
  /** Append here. It is another object after each `flush`. */
  buffer = new TextBuffer();
  #spare = new TextBuffer();
  readonly #path: string;
  #descriptor: number | undefined;
  #writing: Promise<unknown> = Promise.resolve();

  /** The file is created at the first `flush`. */
  constructor(path: string) {
    this.#path = path;
  }

  get full(): boolean {
    return this.buffer.length >= WRITE_BYTES;
  }

  /** Waits for the previous write, and starts the next. */
  async flush(): Promise<void> {
    await this.#writing;
    [this.buffer, this.#spare] = [this.#spare, this.buffer];
    this.#writing = this.#write(this.#spare.take());
    // A failure surfaces at the next flush or at the close.
    this.#writing.catch(() => undefined);
  }

  async close(): Promise<void> {
    await this.flush();
    await this.#writing;
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
  }

  #write(bytes: Uint8Array): Promise<unknown> {
    if (this.#path === STANDARD_STREAM) return new Promise((resolve) => process.stdout.write(bytes, resolve));
    return promisify(writeFile)((this.#descriptor ??= openSync(this.#path, 'w')), bytes);
  }
}
