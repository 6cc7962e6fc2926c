import { openLog } from '@ticksieve/kafka';
import type { Log } from '@ticksieve/runtime';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Findings } from '../audit/findings';
import { compareBarsWithReplay } from '../audit/same-bars';
import { compareWithUndisturbed } from '../audit/same-outputs';
import type { App } from '../harness/app';
import { CliProcess } from '../harness/cli-process';
import { until } from '../harness/until';
import { Dice } from './dice';

export interface KilledBacklog {
  readonly findings: Findings;
  /** The path of the generated file. */
  readonly stream: string;
  /** How many distinct ticks the stream holds. */
  readonly distinct: number;
  /** Input records at each kill. */
  readonly kills: readonly { readonly committed: number; readonly published: number }[];
}

/**
 * Drains a generated stream with SIGKILLs at random moments, and compares the result with an undisturbed
 * run. The stream is published in slices, so that no machine is fast enough to finish before the last kill.
 */
export async function killWhileDraining(
  app: App,
  ticks: number,
  killCount: number,
  seed: number,
  generateOptions: readonly string[] = [],
): Promise<KilledBacklog> {
  const dice = new Dice(seed);
  const stream = join(app.dir, 'stream.csv');
  const counts = await new CliProcess([
    'generate',
    '-n',
    `${ticks}`,
    '--seed',
    `${seed}`,
    '--out',
    stream,
    '--json',
    ...generateOptions,
  ]).succeeded();
  const [header, ...rows] = (await readFile(stream, 'utf8')).trimEnd().split('\n');
  const sliceRows = Math.ceil(ticks / killCount);
  const kills: KilledBacklog['kills'][number][] = [];
  const log = await openLog({ brokers: app.addresses.brokers });
  try {
    for (let from = 0; from < ticks; from += sliceRows) {
      const slice = rows.slice(from, from + sliceRows);
      await app.command(['publish', app.write('csv', [header, ...slice].join('\n'))]);
      const killAt = (await written(log, app.topics.clean)) + dice.between(1, 0.7 * slice.length);
      const running = app.start(['run']);
      await until(
        'output',
        async () => !running.running || (await written(log, app.topics.clean)) >= killAt,
        120_000,
        2,
      );
      if (!running.running) await running.succeeded();
      await running.end('SIGKILL');
      const committed = (await app.offsets()).reduce((sum, each) => sum + each.committed, 0);
      kills.push({ committed, published: from + slice.length });
    }
  } finally {
    await log.close();
  }
  await app.catchUp();
  const findings = new Findings();
  await compareWithUndisturbed(app, findings);
  if (app.topics.bars) await compareBarsWithReplay(app, stream, findings);
  return { findings, stream, kills, distinct: (JSON.parse(counts) as { accepted: number }).accepted };
}

/** Uncommitted records count, so that a kill can fall inside a transaction. */
async function written(log: Log, topic: string): Promise<number> {
  const { partitions = 0 } = (await log.describeTopic(topic)) ?? {};
  const ends = await Promise.all(
    Array.from({ length: partitions }, (_, partition) => log.endOffset(topic, partition)),
  );
  return ends.reduce((sum, end) => sum + end, 0);
}
