import { validateTicks } from '@ticksieve/engine';
import type { Log } from '@ticksieve/runtime';
import { loadConfig, type Config } from '../config';
import { checkInputs } from '../files/input-files';
import { readTicks, type ReadOptions } from '../files/read-ticks';
import { Tally } from '../files/tally';
import { formatCount } from '../printable';
import { countTable } from '../run/counts-text';
import { withLog } from './connect';
import { reportInvalidRows } from './invalid-rows';
import { RejectedRows } from './rejected-rows';
import { TickSender } from './tick-sender';

export interface PublishOptions extends ReadOptions {
  readonly config?: string;
  readonly partitions: number;
}

export async function publish(paths: string[], options: PublishOptions): Promise<void> {
  const config = await loadConfig(options.config);
  const { topics, inputs, entries } = config;
  checkInputs(paths);
  const tally = new Tally();
  await withLog(config.kafka, async (log) => {
    // Opened by the first batch, so that a file which cannot be mapped at all leaves no topic behind.
    let senders: TickSender[] | undefined;
    let rejected: RejectedRows | undefined;
    try {
      for await (const input of readTicks(paths, config, options)) {
        senders ??= await openSenders(log, config, options.partitions);
        rejected ??= new RejectedRows(log, config, senders[0]);
        validateTicks(input.batch);
        await rejected.keep(input);
        for (const [index, sender] of senders.entries())
          await sender.send(
            input.batch,
            (row) => entries[input.inputIndex(row)].topic === inputs[index].topic,
          );
        tally.add(input);
      }
      senders ??= await openSenders(log, config, options.partitions);
    } catch (error) {
      const { read } = tally.summary();
      await flush(senders ?? []);
      if (read > 0)
        process.stderr.write(`The first ${formatCount(read)} rows had been published when this happened:\n`);
      throw error;
    }
    await flush(senders);
  });

  const {
    read,
    skipped,
    rejected: { invalid = 0 },
  } = tally.summary();
  process.stdout.write(
    countTable([
      ['read', read],
      [`sent to ${inputs.map(({ topic }) => topic).join(', ')}`, read - skipped - invalid],
      ['skipped', skipped],
      ['invalid', invalid],
    ]),
  );
  if (invalid > 0)
    process.stdout.write(`The invalid rows are kept in ${topics.rejected}: see "ticksieve tail rejected".\n`);
  reportInvalidRows(tally);
}

/**
 * Opens a sender for each input. A new topic gets the partition count of those that exist, so that they can be merged.
 */
async function openSenders(log: Log, config: Config, newPartitions: number): Promise<TickSender[]> {
  const topics = await Promise.all(config.inputs.map(({ topic }) => log.describeTopic(topic)));
  const partitions = topics.find(Boolean)?.partitions ?? newPartitions;
  const senders: TickSender[] = [];
  for (const input of config.inputs) senders.push(await TickSender.open(log, config, partitions, input));
  return senders;
}

async function flush(senders: readonly TickSender[]): Promise<void> {
  await Promise.all(senders.map(({ publisher }) => publisher.flush()));
}
