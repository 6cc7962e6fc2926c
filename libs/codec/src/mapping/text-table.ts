import { encodeText, sameBytes, viewOf } from '@ticksieve/engine';

interface Entry<T> {
  readonly key: DataView;
  readonly length: number;
  readonly value: T;
  readonly next: Entry<T> | undefined;
}

function hashOf(view: DataView, at: number, length: number): number {
  let hash = length;
  for (let i = at; i < at + length; i++) hash = (Math.imul(hash, 31) + view.getUint8(i)) | 0;
  return hash;
}

/** A fixed map from text, looked up by bytes so that no string is made. The last of equal keys wins. */
export class TextTable<T> {
  readonly #buckets: (Entry<T> | undefined)[];
  readonly #mask: number;

  constructor(entries: readonly (readonly [string, T])[]) {
    this.#mask = 2 ** Math.ceil(Math.log2(4 * entries.length + 1)) - 1;
    this.#buckets = Array.from({ length: this.#mask + 1 }, () => undefined);
    for (const [text, value] of entries) {
      const key = viewOf(encodeText(text));
      const bucket = hashOf(key, 0, key.byteLength) & this.#mask;
      this.#buckets[bucket] = { key, length: key.byteLength, value, next: this.#buckets[bucket] };
    }
  }

  get(view: DataView, at: number, length: number): T | undefined {
    let entry = this.#buckets[hashOf(view, at, length) & this.#mask];
    while (entry !== undefined && !(entry.length === length && sameBytes(view, at, length, entry.key, 0))) {
      entry = entry.next;
    }
    return entry?.value;
  }
}
