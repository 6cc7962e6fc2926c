import { copyBytes, decodeText, encodeText, sameBytes, viewOf } from '@ticksieve/engine';
import type { TopicPartition } from '../ports/probe';
import type { Origins, RecordColumns } from '../ports/records';
import { newerFormat } from '../refusals';

// A record of the repartition topic has the input's value and headers. Its key says where it came from:
//  0         1           5          13            21        22             23
//  | version | partition | offset   | timestamp   | has key | topic length | topic | the input's key ...
// Numbers are big-endian. Offset and timestamp are doubles. The topic is empty for the app's first input.
// Version 1 has neither the topic nor its length.
// Version 3 is for a part of a weave (see weave.ts), and has this between the topic and the input's key:
//  0      1       3      5         9
//  | more | count | turn | element | turn ...
const VERSION = 2;
const WITH_SHARE = 3;
const SHARE_HEAD_BYTES = 3;
const TURN_BYTES = 6;
const PARTITION_AT = 1;
const OFFSET_AT = 5;
const TIMESTAMP_AT = 13;
const HAS_KEY_AT = 21;
const TOPIC_LENGTH_AT = 22;
const TOPIC_AT = 23;

/** The place of one of a record's ticks in the order of its weave (see weave.ts). */
export interface Turn {
  readonly turn: number;
  readonly element: number;
}

/** The ticks of a record that belong to one partition. */
export interface Share {
  /** True where the next record is of the same weave. */
  readonly more: boolean;
  readonly turns: readonly Turn[];
}

/** Gives the bytes that a share of this many ticks adds to an envelope. */
export function shareBytes(ticks: number): number {
  return SHARE_HEAD_BYTES + TURN_BYTES * ticks;
}

/** Undefined for a record that has no envelope of version 3. */
export function shareOf({ view, keyAt, keyLength }: RecordColumns, row: number): Share | undefined {
  if (keyLength[row] < TOPIC_AT || view.getUint8(keyAt[row]) !== WITH_SHARE) return undefined;
  const start = keyAt[row] + TOPIC_AT + view.getUint8(keyAt[row] + TOPIC_LENGTH_AT);
  const end = shareEnd(view, start, keyAt[row] + keyLength[row]);
  if (end === Infinity) return undefined;
  const turns: Turn[] = [];
  for (let at = start + SHARE_HEAD_BYTES; at < end; at += TURN_BYTES)
    turns.push({ turn: view.getUint16(at), element: view.getInt32(at + 2) });
  return { more: view.getUint8(start) !== 0, turns };
}

/** Gives the position at which a share ends, or Infinity if the key is too short to hold it. */
function shareEnd(view: DataView, start: number, keyEnd: number): number {
  const ticks = start + SHARE_HEAD_BYTES > keyEnd ? 0 : view.getUint16(start + 1);
  return ticks > 0 && start + shareBytes(ticks) <= keyEnd ? start + shareBytes(ticks) : Infinity;
}

function writeShare(view: DataView, start: number, { more, turns }: Share): void {
  view.setUint8(start, Number(more));
  view.setUint16(start + 1, turns.length);
  for (const [index, { turn, element }] of turns.entries()) {
    view.setUint16(start + shareBytes(index), turn);
    view.setInt32(start + shareBytes(index) + 2, element);
  }
}

/** Builds the envelopes of one input partition in a reused buffer. */
export class Envelope {
  view: DataView;
  /** The bytes that the envelope adds to a record. */
  readonly bytes: number;

  constructor({ topic, partition }: TopicPartition, firstInput: string) {
    const name = encodeText(topic === firstInput ? '' : topic);
    this.bytes = TOPIC_AT + name.length;
    const head = new Uint8Array(this.bytes + 64);
    head.set([name.length, ...name], TOPIC_LENGTH_AT);
    this.view = viewOf(head);
    this.view.setInt32(PARTITION_AT, partition);
  }

  /** Returns the envelope's length. */
  fill(records: RecordColumns, row: number, share?: Share): number {
    const keyLength = Math.max(records.keyLength[row], 0);
    const keyAt = this.bytes + (share ? shareBytes(share.turns.length) : 0);
    const length = keyAt + keyLength;
    if (length > this.view.byteLength) {
      const larger = viewOf(new Uint8Array(2 * length));
      copyBytes(this.view, 0, this.bytes, larger, 0);
      this.view = larger;
    }
    const { view } = this;
    view.setUint8(0, share ? WITH_SHARE : VERSION);
    if (share) writeShare(view, this.bytes, share);
    view.setFloat64(OFFSET_AT, records.offset[row]);
    view.setFloat64(TIMESTAMP_AT, records.timestampMs[row]);
    view.setUint8(HAS_KEY_AT, records.keyLength[row] < 0 ? 0 : 1);
    copyBytes(records.view, records.keyAt[row], keyLength, view, keyAt);
    return length;
  }
}

interface KnownTopic {
  readonly name: string;
  readonly text: DataView;
  /** For each input partition, its index in the list of origins. */
  readonly origins: Map<number, number>;
}

/** Turns the records of one partition of the repartition topic back into the input's. */
export class Unwrapper {
  readonly #places: TopicPartition[];
  readonly #origins: Origins;
  readonly #topics: KnownTopic[];

  constructor(own: TopicPartition, firstInput: string, rows: number) {
    this.#places = [own];
    this.#origins = { places: this.#places, index: new Int32Array(rows) };
    this.#topics = [{ name: firstInput, text: viewOf(new Uint8Array(0)), origins: new Map() }];
  }

  /** Works in place. A record that somebody else put there, with no envelope, stays as it is. */
  unwrap(records: RecordColumns): void {
    const { view } = records;
    const { index } = (records.origins = this.#origins);
    for (let row = 0; row < records.count; row++) {
      const at = records.keyAt[row];
      const keyLength = records.keyLength[row];
      const version = keyLength < TOPIC_LENGTH_AT ? 0 : view.getUint8(at);
      index[row] = 0;
      // A first byte of 0x20 or above is the start of a text key, not an envelope's version.
      if (version === 0 || version >= 0x20) continue;
      if (version > WITH_SHARE) throw newerFormat('A record of the repartition topic', version);
      const topicLength = version === 1 || keyLength < TOPIC_AT ? 0 : view.getUint8(at + TOPIC_LENGTH_AT);
      let bytes = version === 1 ? TOPIC_LENGTH_AT : TOPIC_AT + topicLength;
      if (version === WITH_SHARE) bytes = shareEnd(view, at + bytes, at + keyLength) - at;
      if (bytes > keyLength) continue;
      index[row] = this.#originOf(
        this.#topicOf(records, at + TOPIC_AT, topicLength),
        view.getInt32(at + PARTITION_AT),
      );
      records.offset[row] = view.getFloat64(at + OFFSET_AT);
      records.timestampMs[row] = view.getFloat64(at + TIMESTAMP_AT);
      records.keyLength[row] = view.getUint8(at + HAS_KEY_AT) ? keyLength - bytes : -1;
      records.keyAt[row] = at + bytes;
    }
  }

  #topicOf({ bytes, view }: RecordColumns, at: number, length: number): KnownTopic {
    for (const topic of this.#topics) {
      if (topic.text.byteLength === length && sameBytes(view, at, length, topic.text, 0)) return topic;
    }
    const text = Uint8Array.from(bytes.subarray(at, at + length));
    const topic = { name: decodeText(text), text: viewOf(text), origins: new Map<number, number>() };
    this.#topics.push(topic);
    return topic;
  }

  #originOf({ name, origins }: KnownTopic, partition: number): number {
    const known = origins.get(partition);
    if (known !== undefined) return known;
    origins.set(partition, this.#places.length);
    return this.#places.push({ topic: name, partition }) - 1;
  }
}
