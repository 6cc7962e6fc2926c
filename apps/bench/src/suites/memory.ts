import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { StreamOptions } from '@ticksieve/generator';
import { timeDrain } from '../kafka/drain';
import { loadBacklog } from '../kafka/feed';
import { ticksieve } from '../kafka/ticksieve';
import { startCli } from '../measure/cli';
import { ROW_FORMATS, writeTickFile } from '../measure/tick-file';
import type { Row, Session, Tables } from '../suite';
import { workload } from '../workload';

/** The size of each budget. Every case has several times as much state. */
const BUDGET_MB = 32;
const BUDGETS = { dedup: { memory: `${BUDGET_MB}MB` }, state: { memory: `${BUDGET_MB}MB` } };
const LONG_WINDOW = { name: 'vwap_1h', fn: 'vwap', window: '1h' };

interface MemoryCase {
  readonly name: string;
  readonly stream?: Partial<StreamOptions>;
  readonly config?: object;
}

const CASES: readonly MemoryCase[] = [
  { name: 'the workload' },
  { name: 'copies from the whole history', stream: { duplicatesFrom: 'history' } },
  { name: '100,000 symbols', stream: { symbols: 100_000 } },
  {
    name: 'distinct parties, of 100,000',
    stream: { parties: 100_000 },
    config: { features: [{ name: 'parties_10s', fn: 'distinct_parties', window: '10s' }, LONG_WINDOW] },
  },
  { name: 'a gap before every fifth tick', stream: { gapShare: 0.2 } },
  {
    name: 'bars, quotes and amendments',
    stream: { quoteShare: 0.3, amendmentShare: 0.01 },
    config: { features: [LONG_WINDOW], bars: [{ name: 's1', every: '1s' }] },
  },
];

/** The figure that the sizing guide allows for each worker. */
export function beyondBudgetsMb(residentMb: number, eachBudgetMb: number, workers: number): number {
  return (residentMb - 2 * eachBudgetMb) / workers;
}

async function replayPeakMb(
  session: Session,
  stream: Partial<StreamOptions>,
  config: object,
): Promise<number> {
  const dir = await mkdtemp(join(session.scratchDir, 'memory-'));
  const [path, out, csv] = ['config.yaml', 'out', 'ticks.csv'].map((name) => join(dir, name));
  const counts = await writeTickFile(csv, ROW_FORMATS.csv, stream);
  await writeFile(path, JSON.stringify({ ...config, ...BUDGETS }));
  const child = await startCli(session, ['replay', csv, '--out', out, '--config', path]);
  const { peakResidentMb } = await child.finished();
  const { accepted } = JSON.parse(await readFile(join(out, 'summary.json'), 'utf8')) as { accepted: number };
  if (accepted !== counts.accepted) throw new Error(`${accepted} accepted of ${counts.accepted} distinct`);
  await rm(dir, { recursive: true });
  return peakResidentMb;
}

/** What is resident beyond two full budgets. No id expires, since the horizon is the default hour. */
export async function memorySuite(session: Session): Promise<Tables> {
  const ticks = session.ticks ?? session.sized(4_000_000, 2000);
  const memory: Row[] = [];
  for (const { name, stream: changes, config = {} } of session.select(
    session.sized(CASES, CASES.slice(0, 1)),
  )) {
    const stream = { ...workload('random', ticks), ...changes };
    const note = (command: string, workers: number, peakResidentMb: number): unknown =>
      memory.push(
        session.note({
          case: name,
          command,
          workers,
          peakResidentMb,
          beyondBudgetsMb: beyondBudgetsMb(peakResidentMb, BUDGET_MB, workers),
        }),
      );
    note('replay', 1, await replayPeakMb(session, stream, config));
    const backlog = await loadBacklog(session, stream);
    for (const workers of changes === undefined ? session.sized([1, 2], [1]) : [1]) {
      const contender = ticksieve(session, { config: { ...config, ...BUDGETS, workers } });
      note('run', workers, (await timeDrain(session, contender, backlog)).peakResidentMb);
    }
  }
  return { memory };
}
