import { validateTicks } from '@ticksieve/engine';
import { loadConfig } from '../config';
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
  const { topics } = config;
  checkInputs(paths);
  const tally = new Tally();
  await withLog(config.kafka, async (log) => {
    // Opened by the first batch, so that a file which cannot be mapped at all leaves no topic behind.
    let sender: TickSender | undefined;
    let rejected: RejectedRows | undefined;
    try {
      for await (const input of readTicks(paths, config, options)) {
        sender ??= await TickSender.open(log, config, options.partitions);
        rejected ??= new RejectedRows(log, config, sender);
        validateTicks(input.batch);
        await rejected.keep(input);
        await sender.send(input.batch);
        tally.add(input);
      }
      sender ??= await TickSender.open(log, config, options.partitions);
    } catch (error) {
      const { read } = tally.summary();
      await sender?.publisher.flush();
      if (read > 0)
        process.stderr.write(`The first ${formatCount(read)} rows had been published when this happened:\n`);
      throw error;
    }
    await sender.publisher.flush();
  });

  const {
    read,
    skipped,
    rejected: { invalid = 0 },
  } = tally.summary();
  process.stdout.write(
    countTable([
      ['read', read],
      [`sent to ${topics.input}`, read - skipped - invalid],
      ['skipped', skipped],
      ['invalid', invalid],
    ]),
  );
  if (invalid > 0)
    process.stdout.write(`The invalid rows are kept in ${topics.rejected}: see "ticksieve tail rejected".\n`);
  reportInvalidRows(tally);
}
