import { writeVarint, writeVarlong } from '@ticksieve/runtime';
import { TextBuffer } from '../../text/text-buffer';
import { FRAME_BYTES } from './avro-input';
import { DOUBLE_BYTES, LONG_BYTES, writeFrame, writeOptionalDoubles } from './avro-output';

/** The column from which a number is written. */
const number = new Float64Array(1);

/**
 * Writes an object's fields as one framed Avro value, in the order of the calls. A lossy feed makes thousands of gaps
 * and bars a second, so the buffer is reused.
 */
export class ValueWriter {
  readonly #out = new TextBuffer();
  readonly #schemaId: number;

  constructor(schemaId: number) {
    this.#schemaId = schemaId;
  }

  begin(): this {
    this.#out.reserve(FRAME_BYTES);
    this.#out.length = writeFrame(this.#out.view, 0, this.#schemaId);
    return this;
  }

  text(value: string): this {
    const out = this.#out;
    out.reserve(LONG_BYTES);
    out.length = writeVarint(out.view, out.length, Buffer.byteLength(value));
    out.text(value);
    return this;
  }

  long(value: number): this {
    const out = this.#withNumber(value);
    out.length = writeVarlong(out.view, out.length, number, 0);
    return this;
  }

  double(value: number): this {
    const out = this.#out;
    out.reserve(DOUBLE_BYTES);
    out.length = out.bytes.writeDoubleLE(value, out.length);
    return this;
  }

  optionalText(value: string | undefined): this {
    this.#out.byte(value === undefined ? 0 : 2);
    return value === undefined ? this : this.text(value);
  }

  optionalLong(value: number | undefined): this {
    this.#out.byte(value === undefined ? 0 : 2);
    return value === undefined ? this : this.long(value);
  }

  optionalDouble(value: number | null | undefined): this {
    const out = this.#withNumber(value ?? NaN);
    out.length = writeOptionalDoubles(out.view, out.length, number, 0, 1);
    return this;
  }

  /** The value is valid until the next `begin`. */
  end(): Uint8Array {
    return this.#out.take();
  }

  #withNumber(value: number): TextBuffer {
    number[0] = value;
    this.#out.reserve(LONG_BYTES);
    return this.#out;
  }
}
