import { installPythonPackages } from '@ticksieve/testkit';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { Child } from '../measure/child';
import { startCli } from '../measure/cli';
import { alternate } from '../measure/statistics';
import { hashFile, ROW_FORMATS, writeTickFile } from '../measure/tick-file';
import type { Row, Session, Tables } from '../suite';
import { HORIZON_US, workload } from '../workload';

const POLARS = 'polars==2.2.0';
const PEER = 'apps/bench/peer/replay.py';

const CASES = [
  { name: 'CSV to JSON Lines', input: 'ticks.csv', output: 'jsonl', hasPeer: true },
  { name: 'CSV to Parquet', input: 'ticks.csv', output: 'parquet', hasPeer: true },
  { name: 'JSON Lines to JSON Lines', input: 'ticks.jsonl', output: 'jsonl' },
  { name: 'gzipped CSV to JSON Lines', input: 'ticks.csv.gz', output: 'jsonl' },
  { name: 'CSV to CSV', input: 'ticks.csv', output: 'csv' },
];

interface Run {
  readonly seconds: number;
  readonly peakResidentMb: number;
  readonly accepted: number;
  readonly hash?: string;
}

/** Whole commands, start-up included. Cases with the same output format must have the same hash. */
export async function replaySuite(session: Session): Promise<Tables> {
  const dir = await mkdtemp(join(session.scratchDir, 'replay-'));
  const [config, out, csv] = ['config.yaml', 'out', 'ticks.csv'].map((name) => join(dir, name));
  const stream = workload('random', session.sized(3_000_000, 20_000));
  const counts = await writeTickFile(csv, ROW_FORMATS.csv, stream);
  await writeTickFile(join(dir, 'ticks.jsonl'), ROW_FORMATS.jsonl, stream);
  await pipeline(createReadStream(csv), createGzip({ level: 1 }), createWriteStream(`${csv}.gz`));
  await writeFile(config, `dedup: { horizon: ${HORIZON_US / 1000}ms }\n`);

  const ticksieve = async (input: string, output: string): Promise<Run> => {
    const args = ['replay', input, '--out', out, '--config', config, '--format', output];
    const finished = await (await startCli(session, args)).finished();
    const { accepted } = JSON.parse(await readFile(join(out, 'summary.json'), 'utf8')) as Run;
    return { ...finished, accepted, hash: await hashFile(join(out, `features.${output}`)) };
  };
  const polars = async (input: string, output: string): Promise<Run> => {
    const env = { PYTHONPATH: installPythonPackages([POLARS]) };
    const finished = await new Child('python3', [PEER, input, out, output], env).finished();
    return { ...finished, accepted: Number(finished.output) };
  };

  const replay: Row[] = [];
  const replayRatios: Row[] = [];
  for (const { name, input, output, hasPeer } of session.select(CASES)) {
    const rounds = session.runs ?? session.sized(3, 1);
    const [ours, theirs] = await alternate(
      rounds,
      hasPeer ? [ticksieve, polars] : [ticksieve],
      async (side) => {
        const run = await side(join(dir, input), output);
        if (run.accepted !== counts.accepted)
          throw new Error(`${name}: ${side.name} kept ${run.accepted} of ${counts.accepted} distinct ticks`);
        await rm(out, { recursive: true });
        return run;
      },
    );
    const { seconds, peakResidentMb, hash = null } = ours;
    replay.push(session.note({ case: name, ticksPerSecond: counts.read / seconds, peakResidentMb, hash }));
    if (!hasPeer) continue;
    replayRatios.push(
      session.note({
        case: name,
        seconds,
        polarsSeconds: theirs.seconds,
        speedRatio: theirs.seconds / seconds,
        polarsResidentMb: theirs.peakResidentMb,
        memoryRatio: peakResidentMb / theirs.peakResidentMb,
      }),
    );
  }
  await rm(dir, { recursive: true });
  return { replay, replayRatios };
}
