import { setTimeout as sleep } from 'node:timers/promises';
import type { App } from '../harness/app';
import { countsIn, type CliProcess } from '../harness/cli-process';
import { streamOptions, trueCounts, verdictCounts } from './feed';
import { compareCounts, FeatureTable, heading, sampler, type FeaturesRecord } from './screen';
import type { Replayed } from './user-file';

const PARTITIONS = 4;
const ROW_EVERY_MS = 1000;
/** A gap at the very end is reported once its grace has passed on the wall clock. */
const LAST_GAPS_MS = 2500;

export async function startProcessor(app: App): Promise<CliProcess> {
  await app.createInput(PARTITIONS);
  const processor = app.start(['run']);
  await processor.ready();
  console.log(`  ticksieve run     its status page is at ${await processor.url()}`);
  return processor;
}

async function finish(app: App, processor: CliProcess, keep: boolean): Promise<string> {
  await processor.until('the processor to catch up', () => app.isCaughtUp());
  if (keep) {
    console.log(
      `\nAll of it is processed. The status page stays at ${await processor.url()} until you press Enter.`,
    );
    await new Promise((resolve) => process.stdin.once('data', resolve).once('end', resolve));
  }
  processor.signal('SIGTERM');
  return processor.succeeded();
}

export async function streamGenerated(
  app: App,
  processor: CliProcess,
  seconds: number,
  keep: boolean,
): Promise<boolean> {
  heading('A live feed of 8 symbols: 10% duplicates, 5% out of order, 1% gaps');
  console.log("Every tick updates its symbol's features. Here is one symbol, once a second:\n");
  const table = new FeatureTable();
  let symbol: string | undefined;
  let dueUs = 0;
  const tail = app.start(['tail', 'features', '--follow'], {}, (line) => {
    const record = JSON.parse(line) as FeaturesRecord;
    if (record.symbol !== (symbol ??= record.symbol) || record.cause !== 'tick' || record.as_of_us < dueUs)
      return;
    dueUs = record.as_of_us + ROW_EVERY_MS * 1000;
    table.add(record);
  });
  const expected = trueCounts(
    await app.command(['generate', '--topic', '--live', ...streamOptions(seconds)]),
  );
  await processor.until('the processor to catch up', () => app.isCaughtUp());
  await sleep(LAST_GAPS_MS);
  await tail.end('SIGTERM');

  const summary = await finish(app, processor, keep);
  heading('Final counts, as committed to Kafka');
  return compareCounts({ ...verdictCounts(summary), gaps: countsIn(summary).gap ?? 0 }, expected, 'true');
}

export async function streamFiles(
  app: App,
  processor: CliProcess,
  replayed: Replayed,
  keep: boolean,
): Promise<boolean> {
  const published = countsIn(await app.command(['publish', ...replayed.files]));
  const expected = verdictCounts(replayed.summary);
  await processor.until('the processor to catch up', () => app.isCaughtUp());
  heading('Features, updated on every tick (a sample of the features topic)');
  await app.start(['tail', 'features'], {}, sampler(new FeatureTable(), expected.accepted)).succeeded();

  const { accepted, duplicate, rejected } = verdictCounts(await finish(app, processor, keep));
  const { read, skipped, invalid } = published;
  heading('Final counts through Kafka, beside those of "ticksieve replay" on the same input');
  return compareCounts(
    { read, accepted, duplicate, skipped, rejected: rejected + invalid },
    expected,
    'replay',
  );
}
