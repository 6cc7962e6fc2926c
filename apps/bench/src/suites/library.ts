import { dirname, join } from 'node:path';
import { buildProduct, DIST } from '../measure/cli';
import { compareEngines } from '../measure/engine-run';
import { runProbe } from '../measure/probe';
import { alternate } from '../measure/statistics';
import type { LibraryJob } from '../probes/library';
import type { Row, Session, Tables } from '../suite';
import { HORIZON_US, workload } from '../workload';

type Figures = Readonly<Record<'ticksPerSecond' | 'peakResidentMb', number>>;

const METHODS = (['push', 'pushMany', 'pushColumns'] as const).map((name) => ({ name }));

/** Objects are compared with the build that `--against` names, and columns with the engine alone. */
export async function librarySuite(session: Session): Promise<Tables> {
  await session.shared(buildProduct);
  const stream = workload('random', session.ticks ?? session.sized(2_000_000, 5000));
  const library: Row[] = [];
  for (const { name: method } of session.select(METHODS)) {
    const build = (dist: string) => (): Promise<Figures> =>
      runProbe('library', { module: join(dist, 'index.js'), method, stream } satisfies LibraryJob);
    const engine = async (): Promise<Figures> =>
      (await compareEngines({ ...session, runs: 1 }, [{ stream, horizonUs: HORIZON_US, warmUpTicks: 0 }]))[0];
    const isColumns = method === 'pushColumns';
    const peers = isColumns
      ? [engine]
      : session.against === undefined
        ? []
        : [build(dirname(session.against))];
    const [ours, ...others] = await alternate(session.runs ?? 1, [build(DIST), ...peers], (run) => run());
    const other = others.at(0);
    library.push(
      session.note({
        case: method,
        ...ours,
        ...(other && {
          against: isColumns ? 'the engine alone' : 'the other build',
          itsTicksPerSecond: other.ticksPerSecond,
          timesTheOther: ours.ticksPerSecond / other.ticksPerSecond,
        }),
      }),
    );
  }
  return { library };
}
