import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { startCli } from '../measure/cli';
import { hashFile, ROW_FORMATS, writeTickFile } from '../measure/tick-file';
import type { Row, Session, Tables } from '../suite';
import { HORIZON_US, workload } from '../workload';

const CASES = [
  { name: 'CSV to JSON Lines', input: 'ticks.csv', output: 'jsonl' },
  { name: 'JSON Lines to JSON Lines', input: 'ticks.jsonl', output: 'jsonl' },
  { name: 'gzipped CSV to JSON Lines', input: 'ticks.csv.gz', output: 'jsonl' },
  { name: 'CSV to CSV', input: 'ticks.csv', output: 'csv' },
];

/** Whole commands, start-up included. Cases with the same output format must have the same hash. */
export async function replaySuite(session: Session): Promise<Tables> {
  const dir = await mkdtemp(join(session.scratchDir, 'replay-'));
  const [config, out, csv] = ['config.yaml', 'out', 'ticks.csv'].map((name) => join(dir, name));
  const stream = workload('random', session.sized(3_000_000, 5000));
  const counts = await writeTickFile(csv, ROW_FORMATS.csv, stream);
  await writeTickFile(join(dir, 'ticks.jsonl'), ROW_FORMATS.jsonl, stream);
  await pipeline(createReadStream(csv), createGzip({ level: 1 }), createWriteStream(`${csv}.gz`));
  await writeFile(config, `dedup: { horizon: ${HORIZON_US / 1000}ms }\n`);

  const replay: Row[] = [];
  for (const { name, input, output } of session.select(CASES)) {
    const child = await startCli(session, [
      'replay',
      join(dir, input),
      '--out',
      out,
      '--config',
      config,
      '--format',
      output,
    ]);
    const { seconds, peakResidentMb } = await child.finished();
    const { accepted } = JSON.parse(await readFile(join(out, 'summary.json'), 'utf8')) as {
      accepted: number;
    };
    if (accepted !== counts.accepted)
      throw new Error(`${name}: ${accepted} accepted of ${counts.accepted} distinct`);
    const hash = await hashFile(join(out, `features.${output}`));
    replay.push(session.note({ case: name, ticksPerSecond: counts.read / seconds, peakResidentMb, hash }));
    await rm(out, { recursive: true });
  }
  await rm(dir, { recursive: true });
  return { replay };
}
