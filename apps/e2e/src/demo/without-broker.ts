import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { CliProcess } from '../harness/cli-process';
import { streamOptions, trueCounts, verdictCounts } from './feed';
import { compareCounts, FeatureTable, heading, sampler } from './screen';
import { replayFiles, type Replayed } from './user-file';

async function showReplay({ outDir, summary }: Replayed): Promise<void> {
  heading('Features, updated on every tick (a sample)');
  const show = sampler(new FeatureTable(), verdictCounts(summary).accepted);
  for await (const line of createInterface(createReadStream(join(outDir, 'features.jsonl')))) show(line);
  heading('Final counts');
}

export async function replayUserFiles(replayed: Replayed): Promise<boolean> {
  await showReplay(replayed);
  console.log(
    replayed.summary
      .replace(/^The results are in.*\n/m, '')
      .trimEnd()
      .replace(/^/gm, '  '),
  );
  return true;
}

export async function replayGenerated(
  seconds: number,
  config: string | undefined,
  dir: string,
): Promise<boolean> {
  const file = join(dir, 'generated.jsonl');
  const expected = trueCounts(
    await new CliProcess(['generate', '--out', file, ...streamOptions(seconds)]).succeeded(),
  );
  const replayed = await replayFiles([file], config, dir);
  await showReplay(replayed);
  const gaps =
    (await readFile(join(replayed.outDir, 'events.jsonl'), 'utf8')).match(/"type":"gap"/g)?.length ?? 0;
  return compareCounts({ ...verdictCounts(replayed.summary), gaps }, expected, 'true');
}
