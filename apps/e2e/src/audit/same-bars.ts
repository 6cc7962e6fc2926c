import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { App } from '../harness/app';
import type { Decoded } from '../harness/value-decoder';
import { until } from '../harness/until';
import type { Findings } from './findings';

const SETTLING_MS = 20_000;

const keyOf = ({ symbol, bar, start_us }: Decoded): string => JSON.stringify([symbol, bar, start_us]);

/** The wall clock decides how often a bar is written, and whether one that ends up empty is written at all. */
function lastRevisions(bars: readonly Decoded[]): string[] {
  return [...new Map(bars.map((bar) => [keyOf(bar), bar])).values()]
    .filter(({ count }) => count !== 0)
    .map((bar) => JSON.stringify({ ...bar, revision: undefined }, Object.keys(bar).sort()))
    .sort();
}

/** Runs an app until the wall clock has closed its last bars, and holds them to those of `replay` over the stream. */
export async function compareBarsWithReplay(app: App, stream: string, findings: Findings): Promise<void> {
  const running = app.start(['run']);
  const out = join(app.dir, 'replay');
  await app.command(['replay', stream, '--out', out]);
  const lines = (await readFile(join(out, 'bars.jsonl'), 'utf8')).split('\n').filter(Boolean);
  const expected = lastRevisions(lines.map((line) => JSON.parse(line) as Decoded));
  await running.ready();
  const deadlineMs = Date.now() + SETTLING_MS;
  let bars: Decoded[] = [];
  await until('the last bars', async () => {
    bars = await app.values('bars');
    return Date.now() > deadlineMs || lastRevisions(bars).join() === expected.join();
  });
  running.signal('SIGTERM');
  await running.succeeded();

  findings.compare('last revisions of bars', expected, lastRevisions(bars));
  findings.count('bars against replay', expected.length);
  const written = new Map<string, number>();
  for (const bar of bars) {
    const next = written.get(keyOf(bar)) ?? 0;
    const revision = Number(bar.revision);
    if (revision !== next)
      findings.add(revision < next ? 'doubled' : 'lost', `revision ${next}: ${JSON.stringify(bar)}`);
    written.set(keyOf(bar), revision + 1);
  }
  findings.count('later revisions', bars.length - written.size);
}
