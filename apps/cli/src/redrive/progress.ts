// What has been redriven is kept in the compacted topic `<app>.redrive`, since a group's offsets expire and could not
// describe runs with different filters. Each record stands for one range of the rejected topic:
//
//   key    TOPIC_ID/PARTITION/REASON/FIRST_OFFSET
//   value  {"version":1,"end":OFFSET}
//
// Every rejection with that reason, from the first offset up to but not including the end, has been sent.
import { decodeText, SieveError } from '@ticksieve/engine';
import { writeKeyed, type Log, type RecordWriter } from '@ticksieve/runtime';
import { readUpTo } from '../topics/read-up-to';

const VERSION = 1;

interface Range {
  readonly first: number;
  readonly end: number;
}

/** The stored ranges, by their keys without the first offset. */
export type SentRanges = ReadonlyMap<string, readonly Range[]>;

export function progressTopicName(app: string): string {
  return `${app}.redrive`;
}

/** Call it only after fencing earlier runs, so that nothing can be added behind the reader. */
export async function readSentRanges(log: Log, topic: string): Promise<SentRanges> {
  if ((await log.topicConfigs(topic))['cleanup.policy'] !== 'compact') {
    const message = `the topic ${topic} would forget what has been sent. Set its cleanup.policy to compact.`;
    throw new SieveError('fatal', 'topic_unfit', message);
  }
  const { start, end } = await log.bounds(topic, 0);
  const ranges = new Map<string, Range[]>();
  for await (const { count, bytes, keyAt, keyLength, valueAt, valueLength } of readUpTo(
    log.read(topic, 0, start),
    end,
  )) {
    for (let row = 0; row < count; row++) {
      const key = decodeText(bytes, keyAt[row], keyLength[row]);
      const value = JSON.parse(decodeText(bytes, valueAt[row], valueLength[row])) as Record<string, number>;
      if (value.version !== VERSION)
        throw new SieveError(
          'fatal',
          'newer_format',
          `${topic} was written by a newer ticksieve. Use that one.`,
        );
      const cut = key.lastIndexOf('/');
      const list = ranges.get(key.slice(0, cut)) ?? [];
      list.push({ first: Number(key.slice(cut + 1)), end: value.end });
      ranges.set(key.slice(0, cut), list);
    }
  }
  return ranges;
}

/** One partition of the rejected topic, whose rejections must be shown to it in the order of their offsets. */
export class Progress {
  readonly #stored: SentRanges;
  readonly #place: string;
  /** By reason, the stored ranges that have not been passed yet, with the earliest last. */
  readonly #ahead = new Map<string, Range[]>();
  /** By reason, the first offset of the range that the next sent rejection extends. */
  readonly #open = new Map<string, number>();
  /** The ends of ranges, by key. */
  readonly #unwritten = new Map<string, number>();

  constructor(stored: SentRanges, topicId: string, partition: number) {
    this.#stored = stored;
    this.#place = `${topicId}/${partition}`;
  }

  wasSent(reason: string, offset: number): boolean {
    const ahead =
      this.#ahead.get(reason) ??
      (this.#stored.get(`${this.#place}/${reason}`) ?? []).toSorted((a, b) => b.first - a.first);
    this.#ahead.set(reason, ahead);
    while (ahead.length > 0 && ahead[ahead.length - 1].end <= offset) ahead.pop();
    return ahead.length > 0 && ahead[ahead.length - 1].first <= offset;
  }

  markSent(reason: string, offset: number): void {
    const first = this.#open.get(reason) ?? offset;
    this.#open.set(reason, first);
    this.#unwritten.set(`${this.#place}/${reason}/${first}`, offset + 1);
  }

  /** Ends the open ranges, so that a later run looks at this rejection again. */
  markUnsent(): void {
    this.#open.clear();
  }

  /** Must go into the same transaction as the records that were marked. */
  write(out: RecordWriter): void {
    out.timestampMs = Date.now();
    for (const [key, end] of this.#unwritten)
      writeKeyed(out, key, Buffer.from(JSON.stringify({ version: VERSION, end })));
    this.#unwritten.clear();
  }
}
