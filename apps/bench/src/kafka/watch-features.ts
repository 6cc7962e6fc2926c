import { FeaturesHead, follow } from './follow';
import { endOffsets, type App, type Lab } from './lab';

/** Tells of each tick's features record that the log shows from now on, until the returned function is called. */
export async function watchFeatures(
  { log }: Pick<Lab, 'log'>,
  { topics }: App,
  seen: (timeUs: number, partition: number, nowMs: number) => void,
): Promise<() => Promise<unknown>> {
  const head = new FeaturesHead();
  const readers = (await endOffsets(log, topics.features)).map((from, partition) =>
    follow(log, { topic: topics.features, partition, from }, (records) => {
      const nowMs = performance.now();
      for (let row = 0; row < records.count; row++) {
        const timeUs = head.tickTimeUs(records, row);
        if (timeUs >= 0) seen(timeUs, partition, nowMs);
      }
    }),
  );
  return () => Promise.all(readers.map((reader) => reader.stop()));
}
