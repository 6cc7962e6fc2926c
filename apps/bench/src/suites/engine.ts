import { compareEngines } from '../measure/engine-run';
import type { Row, Session, Tables } from '../suite';
import { expiringWorkload, HORIZON_US, ID_KINDS } from '../workload';

export async function engineSuite(session: Session): Promise<Tables> {
  const ticks = session.sized(12_000_000, 50_000);
  const cases = [
    ...ID_KINDS.map((ids) => ({ name: `${ids} ids, in batches`, ids, rows: undefined })),
    { name: 'random ids, one at a time', ids: 'random' as const, rows: 1 },
  ];
  const engine: Row[] = [];
  for (const { name, ids, rows } of session.select(cases)) {
    const stream = expiringWorkload(ids, ticks);
    const job = { stream, horizonUs: HORIZON_US, rows, warmUpTicks: ticks / 10 };
    const [figures] = await compareEngines(session, [job]);
    engine.push(
      session.note({
        case: name,
        ticksPerSecond: figures.ticksPerSecond,
        storedTicksPerSecond: figures.storedTicksPerSecond,
        callP50Us: figures.callP50Us,
        callP999Us: figures.callP999Us,
        longestPauseMs: figures.longestPauseMs,
        longestCallMs: figures.longestCallMs,
        longestCheckpointMs: figures.longestCheckpointMs,
        longestCollectionMs: figures.longestCollectionMs,
        allocatedBytesPerTick: figures.allocatedBytesPerTick,
        peakResidentMb: figures.peakResidentMb,
        hash: figures.hash,
      }),
    );
  }
  return { engine };
}
