import { SieveError } from '@ticksieve/engine';

const REPLACEMENT = Buffer.from('\ufffd');

/** Turns text in `input.encoding` into UTF-8, which is all that the readers know. */
export class Transcoder {
  readonly #decoder: InstanceType<typeof TextDecoder>;

  private constructor(label: string) {
    try {
      this.#decoder = new TextDecoder(label);
    } catch (cause) {
      const message = `input.encoding ${JSON.stringify(label)} is not an encoding. Use a label like gbk, shift_jis, windows-1252 or utf-16le.`;
      throw new SieveError('usage', 'input_settings', message, { cause });
    }
  }

  /** Undefined for UTF-8. */
  static from(label: string | undefined): Transcoder | undefined {
    const transcoder = label === undefined ? undefined : new Transcoder(label);
    return transcoder?.encoding === 'utf-8' ? undefined : transcoder;
  }

  get encoding(): string {
    return this.#decoder.encoding;
  }

  /** For a part of a stream, which may end within a character. */
  part(bytes: Uint8Array): Buffer {
    return toUtf8(this.#decoder.decode(bytes, { stream: true }));
  }

  /** For a whole record, or the end of a stream. */
  last(bytes?: Uint8Array): Buffer {
    // Outside a stream, some releases of Node read windows-1252 as Latin-1.
    return toUtf8(this.#decoder.decode(bytes, { stream: true }) + this.#decoder.decode());
  }
}

/** What could not be decoded becomes bytes that are not UTF-8, so that two such ids are rejected and do not pass for one. */
function toUtf8(text: string): Buffer {
  const bytes = Buffer.from(text);
  for (let at = 0; (at = bytes.indexOf(REPLACEMENT, at)) >= 0;)
    bytes.fill(0xff, at, (at += REPLACEMENT.length));
  return bytes;
}

/** A file is decoded before an entry of `inputs` is chosen for it, so they must agree. */
export function commonEncoding(plans: readonly { transcoder: Transcoder | undefined }[]): string {
  const encodings = [...new Set(plans.map(({ transcoder }) => transcoder?.encoding ?? 'utf-8'))];
  if (encodings.length === 1) return encodings[0];
  const message = `The inputs differ in encoding (${encodings.join(', ')}), so a file cannot be read. Set it once, as input.encoding.`;
  throw new SieveError('usage', 'input_settings', message);
}
