import { TickBatch } from '@ticksieve/engine';
import { hasCode, type Scope } from '../flow/scope';
import { ticksOf } from '../lists/list-cursor';
import type { TickDecoder } from '../ports/codec';
import type { Log } from '../ports/log';
import type { TopicPartition } from '../ports/probe';
import { RecordColumns } from '../ports/records';
import { readRange, type Range } from '../read-range';
import type { RuntimeSettings } from '../settings';
import { partitionsOf } from '../topology';

/** How many offsets are sampled at the start, and again at the end, of a partition's unread records. */
const SAMPLE_OFFSETS = 512;

/** Some decoded records of one input partition. Its buffers are reused afterwards. */
export interface Sampled {
  readonly place: TopicPartition;
  /** The number of partitions in the topic. */
  readonly partitions: number;
  readonly records: RecordColumns;
  readonly batch: TickBatch;
}

/**
 * Shows `each` the oldest and the newest records that the app has yet to read, of every input partition and in that
 * partition's order.
 */
export async function sampleInputs(
  scope: Scope,
  log: Log,
  { app, topics, moreInputs = [], engine }: RuntimeSettings,
  decoder: TickDecoder,
  each: (sampled: Sampled) => void,
): Promise<void> {
  const batch = new TickBatch(SAMPLE_OFFSETS, engine.extra);
  // The partitions are fetched side by side, and take turns with the decoder and the batch.
  let turn = Promise.resolve();
  const samplePartition = async (place: TopicPartition, partitions: number): Promise<void> => {
    const records = new RecordColumns(SAMPLE_OFFSETS);
    const origins = { places: [place], index: new Int32Array(SAMPLE_OFFSETS) };
    const show = async (): Promise<void> => {
      records.origins = origins;
      for await (const ticks of ticksOf(decoder, records)) {
        await decoder.decode(ticks, batch);
        each({ place, partitions, records: ticks, batch });
      }
    };
    for (const range of await rangesOf(log, app, place))
      await readRange(reading, log, range, records, () => (turn = turn.then(show)));
  };
  const reading = scope.child();
  try {
    for (const name of [topics.input, ...moreInputs]) {
      const { partitions = 0 } = (await log.describeTopic(name)) ?? {};
      await Promise.all(
        partitionsOf({ name, partitions }).map((place) =>
          samplePartition(place, partitions).catch((error: unknown) => {
            // Retention has deleted the records that were to be sampled.
            if (!hasCode(error, 'offset_out_of_range')) throw error;
          }),
        ),
      );
    }
  } finally {
    reading.end();
  }
}

async function rangesOf(log: Log, app: string, place: TopicPartition): Promise<Range[]> {
  const { start, stableEnd } = await log.bounds(place.topic, place.partition);
  if (start >= stableEnd) return [];
  const committed = await log.committedOffset(app, place.topic, place.partition).catch((error: unknown) => {
    if (!hasCode(error, 'offsets_unstable')) throw error;
    return { offset: stableEnd - SAMPLE_OFFSETS };
  });
  const from = Math.max(start, committed?.offset ?? start);
  const newest = stableEnd - SAMPLE_OFFSETS;
  if (newest <= from + SAMPLE_OFFSETS) return [{ ...place, from, to: stableEnd }];
  return [
    { ...place, from, to: from + SAMPLE_OFFSETS },
    { ...place, from: newest, to: stableEnd },
  ];
}
