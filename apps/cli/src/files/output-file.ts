import { TextBuffer } from '@ticksieve/codec';
import { closeSync, openSync, writeFileSync } from 'node:fs';

const WRITE_BYTES = 256 * 1024;

/** Append to `buffer`, and call `settle` now and then. */
export class OutputFile {
  readonly buffer = new TextBuffer();
  readonly #descriptor: number;

  constructor(path: string, header: string) {
    this.#descriptor = openSync(path, 'w');
    this.buffer.text(header);
  }

  settle(): void {
    if (this.buffer.length >= WRITE_BYTES) writeFileSync(this.#descriptor, this.buffer.take());
  }

  close(): void {
    writeFileSync(this.#descriptor, this.buffer.take());
    closeSync(this.#descriptor);
  }
}
