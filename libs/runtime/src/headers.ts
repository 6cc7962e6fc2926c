import { encodeText, viewOf } from '@ticksieve/engine';
import type { RecordColumns } from './ports/records';

// Kafka's layout, with zigzag varints: count, then for each: key length, key, value length (-1: null), value.

/** Finds one header in records without allocating. */
export class HeaderFinder {
  /** Where the value lies in the records' bytes, after `find` has returned true. */
  valueAt = 0;
  valueLength = 0;
  readonly #name: Uint8Array;
  #at = 0;

  constructor(name: string) {
    this.#name = encodeText(name);
  }

  /** Takes the last header of the name that has a value, as Kafka's clients do. Damaged headers end the search. */
  find(records: RecordColumns, row: number): boolean {
    if (records.headersLength[row] <= 1) return false;
    const { bytes } = records;
    this.#at = records.headersAt[row];
    const end = this.#at + records.headersLength[row];
    let found = false;
    for (let left = this.#varint(bytes); left > 0 && this.#at < end; left--) {
      const keyLength = this.#varint(bytes);
      if (keyLength < 0) break;
      const matches = keyLength === this.#name.length && this.#isName(bytes);
      this.#at += keyLength;
      const valueLength = this.#varint(bytes);
      if (this.#at + Math.max(valueLength, 0) > end) break;
      if (valueLength < 0) continue;
      if (matches) {
        found = true;
        this.valueAt = this.#at;
        this.valueLength = valueLength;
      }
      this.#at += valueLength;
    }
    return found;
  }

  #isName(bytes: Uint8Array): boolean {
    const name = this.#name;
    for (let index = 0; index < name.length; index++)
      if (bytes[this.#at + index] !== name[index]) return false;
    return true;
  }

  #varint(bytes: Uint8Array): number {
    let raw = 0;
    for (let shift = 0; shift < 35; shift += 7) {
      const byte = bytes[this.#at++];
      raw |= (byte & 0x7f) << shift;
      if ((byte & 0x80) === 0) break;
    }
    return (raw >>> 1) ^ -(raw & 1);
  }
}

/** Headers as a `RecordWriter` takes them. */
export function encodeHeaders(headers: Readonly<Record<string, string | Uint8Array>>): DataView {
  const entries = Object.entries(headers);
  const fields = entries.flat().flatMap((field) => {
    const bytes = typeof field === 'string' ? encodeText(field) : field;
    return [...lengthVarint(bytes.length), ...bytes];
  });
  return viewOf(Uint8Array.from([...lengthVarint(entries.length), ...fields]));
}

function lengthVarint(length: number): number[] {
  const bytes = [];
  let rest = length << 1;
  for (; rest >= 0x80; rest >>>= 7) bytes.push((rest & 0x7f) | 0x80);
  return [...bytes, rest];
}
