import { encodeText, sameBytes, viewOf } from '@ticksieve/engine';
import type { RecordColumns } from './ports/records';
import { varintBytes, VarintReader, writeVarint } from './varint';

// Kafka's layout, with zigzag varints: count, then for each: key length, key, value length (-1: null), value.

/** Finds one header in records without allocating. */
export class HeaderFinder {
  /** Where the value lies in the records' bytes, after `find` has returned true. */
  valueAt = 0;
  valueLength = 0;
  readonly #name: DataView;
  readonly #nameBytes: number;
  readonly #reader = new VarintReader();

  constructor(name: string) {
    this.#name = viewOf(encodeText(name));
    this.#nameBytes = this.#name.byteLength;
  }

  /** Takes the last header of the name that has a value, as Kafka's clients do. Damaged headers end the search. */
  find(records: RecordColumns, row: number): boolean {
    return records.headersLength[row] > 1 && this.#search(records, row);
  }

  #search({ bytes, view, headersAt, headersLength }: RecordColumns, row: number): boolean {
    const reader = this.#reader;
    if (reader.view !== view) reader.use(bytes, view);
    reader.at = headersAt[row];
    const end = reader.at + headersLength[row];
    let found = false;
    for (let left = reader.int(); left > 0 && reader.at < end; left--) {
      const keyLength = reader.int();
      const keyAt = reader.at;
      if (keyLength < 0) break;
      reader.at += keyLength;
      const valueLength = reader.int();
      if (reader.at + Math.max(valueLength, 0) > end) break;
      if (valueLength < 0) continue;
      if (keyLength === this.#nameBytes && sameBytes(view, keyAt, keyLength, this.#name, 0)) {
        found = true;
        this.valueAt = reader.at;
        this.valueLength = valueLength;
      }
      reader.at += valueLength;
    }
    return found;
  }
}

/** Headers as a `RecordWriter` takes them. */
export function encodeHeaders(headers: Readonly<Record<string, string | Uint8Array>>): DataView {
  const list = Object.entries(headers).map(([key, value]) => ({
    key: encodeText(key),
    value: typeof value === 'string' ? encodeText(value) : value,
  }));
  return viewOf(encodeHeaderList(list));
}

/** A list can repeat a name, and hold null values. */
export function encodeHeaderList(
  headers: readonly { readonly key: Uint8Array | null; readonly value: Uint8Array | null }[],
): Uint8Array {
  const fields = headers.flatMap(({ key, value }) => [key, value]);
  const sizes = fields.map((field) => varintBytes(field?.length ?? -1) + (field?.length ?? 0));
  const bytes = new Uint8Array(sizes.reduce((sum, size) => sum + size, varintBytes(headers.length)));
  const view = viewOf(bytes);
  let at = writeVarint(view, 0, headers.length);
  for (const field of fields) {
    at = writeVarint(view, at, field?.length ?? -1);
    if (field) bytes.set(field, at);
    at += field?.length ?? 0;
  }
  return bytes;
}
