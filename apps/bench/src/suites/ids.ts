import { runEngine, type EngineCase } from '../measure/engine-run';
import type { Row, Session, Tables } from '../suite';
import {
  expiringWorkload,
  HORIZON_US,
  ID_KINDS,
  MEGABYTE,
  withDuplicates,
  workload,
  type IdKind,
} from '../workload';

/** De-duplication alone, for ever, with copies drawn from the whole history. */
export function historyCase(ids: IdKind, distinct: number): EngineCase {
  return {
    stream: {
      ...workload(ids, withDuplicates(distinct)),
      duplicatesFrom: 'history',
      disorderShare: 0,
      gapShare: 0,
    },
    horizonUs: 'forever',
    features: [],
  };
}

async function measure(
  session: Session,
  cases: readonly { name: string; job: EngineCase }[],
): Promise<Row[]> {
  const rows: Row[] = [];
  for (const { name, job } of session.select(cases)) {
    const figures = await runEngine(session, job);
    rows.push(
      session.note({
        case: name,
        ids: figures.accepted,
        wrongVerdicts: figures.wrongVerdicts,
        ticksPerSecond: figures.storedTicksPerSecond,
        lastTenthSlowdown: figures.tenthsTicksPerSecond[0] / figures.tenthsTicksPerSecond[9],
        peakDedupMb: figures.peakDedupMb,
        peakResidentMb: figures.peakResidentMb,
        pagesRead: figures.pagesRead,
        hash: figures.hash,
      }),
    );
  }
  return rows;
}

export async function manyIdsSuite(session: Session): Promise<Tables> {
  const distinct = session.sized(100_000_000, 50_000);
  const cases = ID_KINDS.map((ids) => ({ name: `${ids} ids`, job: historyCase(ids, distinct) }));
  return { manyIds: await measure(session, cases) };
}

export async function liveIdsSuite(session: Session): Promise<Tables> {
  const ticks = session.sized(15_000_000, 50_000);
  const kinds = [
    ['rising', 'bloom'],
    ['random', 'bloom'],
    ['random', 'cuckoo'],
  ] as const;
  const cases = kinds.map(([ids, filter]) => ({
    name: `${ids} ids, ${filter}`,
    job: {
      stream: expiringWorkload(ids, ticks),
      horizonUs: HORIZON_US,
      features: [],
      dedupBytes: 64 * MEGABYTE,
      filter,
    },
  }));
  return { liveIds: await measure(session, cases) };
}
