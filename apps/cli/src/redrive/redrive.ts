import { describeTopic, inputMissing } from '@ticksieve/runtime';
import { loadConfig } from '../config';
import { ensureTopic, requireTopic, withLog } from '../topics/connect';
import { parseMomentMs } from '../topics/moment';
import { partitionerFor } from '../topics/partitioner';
import { rangeOf } from '../topics/read-up-to';
import { Progress, progressTopicName, readSentRanges } from './progress';
import { Run } from './run';

/** A killed run holds up the input's readers for this long, unless the next run fences it first. */
const TRANSACTION_TIMEOUT_MS = 20_000;

export interface RedriveOptions {
  readonly config?: string;
  readonly reason?: string;
  readonly from: string;
}

export async function redrive({ config: path, reason, from }: RedriveOptions): Promise<void> {
  const start = from === 'earliest' ? from : parseMomentMs('--from', from, 'earliest');
  const config = await loadConfig(path);
  const { app, topics } = config;
  await withLog(config.kafka, async (log) => {
    const inputs = await Promise.all(
      config.inputs.map(async ({ topic }) => {
        const found = await describeTopic(log, topic);
        if (!found) throw inputMissing(topic);
        return found;
      }),
    );
    const rejected = await requireTopic(log, topics.rejected, 'Check topics.rejected.');
    const name = progressTopicName(app);
    await ensureTopic(log, name, 1, { 'cleanup.policy': 'compact' });
    // All runs share one transactional id, so this ends any other, and settles what it had under way.
    const producer = await log.openProducer(name, TRANSACTION_TIMEOUT_MS);
    try {
      const sent = await readSentRanges(log, name);
      // The ends are fixed before anything is sent, so a tick that is rejected again waits for the next run.
      const ranges = await Promise.all(
        Array.from({ length: rejected.partitions }, (_, each) => rangeOf(log, topics.rejected, each, start)),
      );
      const partitioner = await partitionerFor(log, config);
      const run = new Run({ config, log, producer, inputs, partitioner, reason });
      for (const [partition, range] of ranges.entries())
        await run.sendPartition(partition, range, new Progress(sent, rejected.id, partition));
      process.stdout.write(run.report.describe(inputs.map(({ name }) => name).join(', ')));
    } finally {
      await producer.close();
    }
  });
}
