import { timeDrain, type DrainOptions } from '../kafka/drain';
import { BACKLOGS, loadBacklog, type Backlog } from '../kafka/feed';
import { warmBroker } from '../kafka/floor';
import { kafkaStreams, peerOptions, type PeerOptions } from '../kafka/peer';
import type { Row, Session, Tables } from '../suite';
import { expiringWorkload } from '../workload';

/** A heap keeps the peer's speed while it is within this share of the best rate. */
const KEPT_SHARE = 0.95;
const HEAPS_MB = [3072, 2048, 1536, 1280];

type Change = Partial<PeerOptions>;

/** Changes to the best settings. */
const CHANGES: readonly Change[] = [
  {},
  { store: 'memory' },
  { layout: 'keyed', store: 'memory', cacheMb: 0 },
  { layout: 'keyed', store: 'rocksdb', cacheMb: 0 },
  { layout: 'keyed', store: 'rocksdb', cacheMb: 64 },
  { threads: 1 },
  { collector: 'G1' },
  { batchKb: 16 },
  { pollRecords: 10_000 },
  { chunkTicks: 32 },
  { cacheMb: 4 },
  { transactional: true },
];

export function describeChange(change: Change): string {
  return Object.entries(change)
    .map((setting) => setting.join(' '))
    .join(', ');
}

function named(change: Change): { name: string; change: Change } {
  return { name: describeChange(change) || 'none', change };
}

async function attempt(
  session: Session,
  backlog: Backlog,
  change: Change,
  options: DrainOptions,
): Promise<Row> {
  await session.shared(warmBroker);
  const figures = await timeDrain(session, kafkaStreams(session, change), backlog, options);
  return session.note({ change: named(change).name, ...figures });
}

/** At a quarter of the workload's size, half of it warm-up. */
export async function tuneSuite(session: Session): Promise<Tables> {
  const backlog = await loadBacklog(session, expiringWorkload('random', session.sized(3_000_000, 20_000)));
  const tuning: Row[] = [];
  for (const { change } of session.select(session.sized(CHANGES, [CHANGES[3]]).map(named))) {
    tuning.push(await attempt(session, backlog, change, { warmUpShare: 0.5 }));
  }
  return { tuning };
}

/** Shrinks the heap, on the whole workload, until the peer slows down or runs out of memory. */
export async function heapSuite(session: Session): Promise<Tables> {
  const backlog = await session.shared(BACKLOGS.random);
  const heaps: Row[] = [];
  let bestRate = 0;
  for (const { change } of session.select(
    session.sized(HEAPS_MB, [peerOptions().heapMb]).map((heapMb) => named({ heapMb })),
  )) {
    const mostSeconds = heaps.length > 0 ? 1.5 * Number(heaps[0].wholeRunSeconds) : undefined;
    const row = await attempt(session, backlog, change, { mostSeconds }).catch((error: unknown): Row => {
      if (heaps.length === 0) throw error;
      return { change: named(change).name, ticksPerSecond: null };
    });
    bestRate = Math.max(bestRate, Number(row.ticksPerSecond));
    const keepsSpeed = Number(row.ticksPerSecond) >= KEPT_SHARE * bestRate;
    heaps.push({ ...row, keepsSpeed });
    if (!keepsSpeed) break;
  }
  return { heaps };
}
