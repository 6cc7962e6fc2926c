import { join } from 'node:path';
import { readAll, runKafkaTool, sharedServices } from '@ticksieve/testkit';
import { expect, onTestFinished, test } from 'vitest';
import { openLog } from './index';
import { newTopic, readRows } from './test-support/records';

test("the Java client's batches are read in all four codecs, as the Java consumer reads them", async () => {
  const { brokers } = sharedServices();
  const log = await openLog({ brokers });
  onTestFinished(() => log.close());
  const topic = await newTopic(log, 4, { 'retention.ms': '-1' });
  await runKafkaTool(join(import.meta.dirname, 'test-support/WriteSamples.java'), [brokers.join(), topic]);

  const theirs = await readAll(brokers, topic, { client: 'java' });
  expect(theirs).toHaveLength(4 * 3000);
  expect(theirs[0].headers).toEqual([{ key: 'h', value: Buffer.of(0, 44) }]);
  const ours = await Promise.all([0, 1, 2, 3].map((partition) => readRows(log, topic, partition)));
  expect(ours.flat()).toEqual(
    theirs.map(({ offset, timestampMs, key, value }) => ({
      offset,
      timestampMs,
      key: key?.toString(),
      value: value?.toString() ?? null,
      headers: '\x02\x02h\x04\0,',
    })),
  );
});
