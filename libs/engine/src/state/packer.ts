import { viewOf } from '../bytes';
import type { StoredPage, Work } from '../work';
import { PAGE_VERSION, PageType } from './format';
import { PageReader } from './page-reader';
import type { PageWriter } from './page-writer';
import type { Pager } from './pager';

/** The size limit of a packed page, and so of a model. A page and a model together can be addressed in 16 bits. */
const MOST_BYTES = 32_767;
const MOST_MODELS = 16;
/** After this many first snapshots in a row that have kept more than `POOR_SHARE`, the next is a new model. */
const POOR_RUN = 256;
const POOR_SHARE = 0.2;

const HASH_BITS = 10;
const LEAST_MATCH = 3;
/** A match in the model that is this long says how the page and the model are aligned. */
const ALIGNING_MATCH = 16;
/** The position of the literals' count in a token. A field that is full goes on as a varint. */
const LITERALS_SHIFT = 5;
const FULL_LITERALS = 7;
const ALIGNED = 16;
const FULL_LENGTH = 15;

/** This buffer holds a model and then a page. It is shared by all engines of a thread. */
const text = new Uint8Array(2 * MOST_BYTES + 8);
const textView = viewOf(text);
/** The last place of each hash of four bytes. */
const places = new Uint16Array(1 << HASH_BITS);
const packed = new Uint8Array(2 * MOST_BYTES);

/**
 * The snapshots of symbols with few ticks are nearly all alike, and say the same few numbers many times. So one is
 * kept as a model, and the others are stored as copies from the model and from their own earlier bytes (LZ77).
 *
 *   page | model (1 byte) | length | steps |
 *   step | token | more literals | literals | more length | distance, unless it is that of the alignment |
 */
export class Packer {
  readonly #models: Uint8Array[] = [];
  /** `places` as it is after the newest model. */
  #modelPlaces: Uint16Array | undefined;
  #poorRun = 0;

  get models(): number {
    return this.#models.length;
  }

  *open(pager: Pager, models: number): Work<void> {
    for (let model = 0; model < models; model++) {
      pager.want(keyOf(model), PageType.Model, (page) => {
        page.expect(page.remaining <= MOST_BYTES, 'it is too long');
        this.#models.push(Uint8Array.from(page.bytes(page.remaining)));
      });
    }
    yield* pager.load();
  }

  /** Packs the page that is being written. `first` says that its symbol has had one tick. */
  pack(out: PageWriter, first: boolean): void {
    const page = out.begun;
    if (page.length > MOST_BYTES) return;
    if (this.models === 0 || (first && this.#poorRun >= POOR_RUN && this.models < MOST_MODELS))
      this.#addModel(out, page.slice());
    const model = this.#models[this.models - 1];
    text.set(model);
    text.set(page, model.length);
    places.set((this.#modelPlaces ??= placesUpTo(model.length)));
    packed.set([PAGE_VERSION, PageType.PackedSymbol, this.models - 1]);
    const length = writeSteps(model.length, model.length + page.length, writeVarint(3, page.length));
    if (first) this.#poorRun = length > POOR_SHARE * page.length ? this.#poorRun + 1 : 0;
    if (length < page.length) out.replace(packed.subarray(0, length));
  }

  /** Unpacks a packed page. Any other page comes back as it is. */
  unpack(key: string, stored: StoredPage): StoredPage {
    if (stored?.[1] !== PageType.PackedSymbol) return stored;
    const page: PageReader = new PageReader(key, stored, PageType.PackedSymbol);
    const model = this.#models.at(page.byte()) ?? new Uint8Array(0);
    const end = model.length + readVarint(page);
    page.expect(model.length > 0 && end - model.length <= MOST_BYTES, 'its packing makes no sense');
    text.set(model);
    readSteps(page, model.length, end);
    return text.slice(model.length, end);
  }

  #addModel(out: PageWriter, model: Uint8Array): void {
    const key = keyOf(this.#models.push(model) - 1);
    this.#modelPlaces = undefined;
    this.#poorRun = 0;
    out.afterPage(() => {
      out.begin(PageType.Model);
      out.bytes(model);
      out.end(key);
    });
  }
}

const keyOf = (model: number): string => `m${model.toString(36)}`;

const hashAt = (at: number): number =>
  Math.imul(textView.getInt32(at, true), 0x9e3779b1) >>> (32 - HASH_BITS);

function placesUpTo(end: number): Uint16Array {
  const found = new Uint16Array(places.length);
  for (let at = 0; at + 4 <= end; at++) found[hashAt(at)] = at;
  return found;
}

function matchLength(at: number, distance: number, end: number): number {
  let next = at;
  while (next < end && text[next] === text[next - distance]) next++;
  return next - at;
}

/** Packs `text` from `start` to `end` into `packed` from `to` on, and returns where that ends. */
function writeSteps(start: number, end: number, to: number): number {
  let alignment = start;
  let lastDistance = start;
  for (let at = start, literalsAt = start; literalsAt < end;) {
    let distance = alignment;
    let length = matchLength(at, alignment, end);
    if (at + 4 <= end) {
      const hash = hashAt(at);
      for (let other = 0; other < 2; other++) {
        const otherDistance = other === 0 ? lastDistance : at - places[hash];
        const otherLength = matchLength(at, otherDistance, end);
        if (otherLength <= Math.max(length + 1, LEAST_MATCH)) continue;
        distance = otherDistance;
        length = otherLength;
      }
      places[hash] = at;
    }
    if (length < LEAST_MATCH && at < end) {
      at++;
      continue;
    }
    const literals = at - literalsAt;
    const more = Math.max(0, length - LEAST_MATCH);
    packed[to++] =
      (Math.min(literals, FULL_LITERALS) << LITERALS_SHIFT) |
      (distance === alignment ? ALIGNED : 0) |
      Math.min(more, FULL_LENGTH);
    if (literals >= FULL_LITERALS) to = writeVarint(to, literals - FULL_LITERALS);
    while (literalsAt < at) packed[to++] = text[literalsAt++];
    if (more >= FULL_LENGTH) to = writeVarint(to, more - FULL_LENGTH);
    if (distance !== alignment) to = writeVarint(to, (lastDistance = distance));
    if (length >= ALIGNING_MATCH && at - distance < start) alignment = distance;
    literalsAt = at += length;
  }
  return to;
}

function readSteps(page: PageReader, start: number, end: number): void {
  for (let at = start, alignment = start; at < end;) {
    const token = page.byte();
    let literals = token >> LITERALS_SHIFT;
    if (literals === FULL_LITERALS) literals += readVarint(page);
    page.expect(at + literals <= end, 'its packing makes no sense');
    while (literals-- > 0) text[at++] = page.byte();
    if (at === end) return;
    let length = LEAST_MATCH + (token & FULL_LENGTH);
    if ((token & FULL_LENGTH) === FULL_LENGTH) length += readVarint(page);
    const distance = (token & ALIGNED) !== 0 ? alignment : readVarint(page);
    page.expect(distance > 0 && distance <= at && at + length <= end, 'its packing makes no sense');
    if (length >= ALIGNING_MATCH && at - distance < start) alignment = distance;
    for (; length > 0; length--, at++) text[at] = text[at - distance];
  }
}

function writeVarint(to: number, value: number): number {
  for (; value > 127; value >>= 7) packed[to++] = value | 128;
  packed[to] = value;
  return to + 1;
}

/** Reads a varint of at most three bytes. */
function readVarint(page: PageReader): number {
  let value = 0;
  for (let shift = 0, byte = 128; byte > 127 && shift < 21; shift += 7)
    value |= ((byte = page.byte()) & 127) << shift;
  return value;
}
