import { setTimeout as sleep } from 'node:timers/promises';
import { addTick, decodeText } from '@ticksieve/engine';
import { RecordColumns, stateTopicName } from '@ticksieve/runtime';
import { DEFAULT_LAUNCH } from '../kafka/contender';
import { progressOf } from '../kafka/drain';
import { Feed } from '../kafka/feed';
import { eachPartition, openLab, type Lab } from '../kafka/lab';
import { ticksieve } from '../kafka/ticksieve';
import type { Child } from '../measure/child';
import { directoryBytes } from '../measure/directory-size';
import { sum } from '../measure/statistics';
import { cpuSeconds, peakResidentMb } from '../measure/usage';
import type { Row, Session, Tables } from '../suite';
import { MEGABYTE } from '../workload';

/** What Kafka adds to a small record's key and value. */
const RECORD_OVERHEAD_BYTES = 9;
const CALM_PERCENT = 10;

/** The default features, with windows short enough to empty while the suite waits. */
function featuresOver(windows: readonly string[]): object[] {
  const each = (fns: readonly string[], extent: object, label: number): object[] =>
    fns.map((fn) => ({ name: `${fn}_${label}`, fn, ...extent }));
  return [
    ...windows.flatMap((window, index) => each(['notional', 'vwap', 'count', 'pressure'], { window }, index)),
    ...each(['high', 'low'], { window: windows.at(-1) }, 2),
    ...each(['pressure', 'vwap'], { last: 100 }, 100),
  ];
}

/** One trade for each option contract, which is named as the OCC names it. */
async function loadContracts(session: Session, symbols: number): Promise<Feed> {
  const feed = await Feed.open(session);
  const startUs = (Date.now() - 3_600_000) * 1000;
  for (let n = 0; n < symbols;) {
    for (feed.batch.clear(); n < symbols && feed.batch.count < feed.batch.capacity; n++) {
      addTick(feed.batch, {
        symbol: `${(n % 500).toString(36).toUpperCase().padEnd(6)}270115C${String(n).padStart(8, '0')}`,
        event_id: (n * 2654435761).toString(16).padStart(16, '0'),
        source: 'OPRA',
        seq: n,
        event_time_us: startUs + 997 * n,
        side: n % 3 === 0 ? 'SELL' : 'BUY',
        price: (1 + (n % 9973)) / 100,
        qty: 1 + (n % 97),
      });
    }
    feed.write();
    await feed.flush();
  }
  return feed;
}

/** Follows a compacted topic. The function that it returns gives what a compaction would leave of it by now. */
function followLive({ log }: Lab, topic: string): () => Promise<{ bytes: number; snapshots: number }> {
  const partitions = new Map<number, { offset: number; sizes: Map<string, number> }>();
  return async () => {
    const all = await eachPartition(async (partition) => {
      const state = partitions.get(partition) ?? { offset: 0, sizes: new Map<string, number>() };
      partitions.set(partition, state);
      const { stableEnd } = await log.bounds(topic, partition);
      const reader = log.read(topic, partition, state.offset);
      const records = new RecordColumns(4096);
      for (; reader.position < stableEnd; state.offset = reader.position) {
        if (!reader.poll(records)) await reader.ready();
        else for (let row = 0; row < records.count; row++) note(state.sizes, records, row);
      }
      reader.close();
      return state.sizes;
    });
    return {
      bytes: sum(all.map((sizes) => sum([...sizes.values()]))),
      snapshots: sum(all.map((sizes) => [...sizes.keys()].filter((key) => key.startsWith('ps')).length)),
    };
  };
}

function note(sizes: Map<string, number>, records: RecordColumns, row: number): void {
  const key = decodeText(records.bytes, records.keyAt[row], records.keyLength[row]);
  if (records.valueLength[row] < 0) sizes.delete(key);
  else sizes.set(key, RECORD_OVERHEAD_BYTES + key.length + records.valueLength[row]);
}

/** Waits until the process uses little of a core, and returns that share in percent. */
async function untilCalm(child: Child, overMs: number): Promise<number> {
  let percent = Infinity;
  await child.until(
    'calm',
    async () => {
      const before = cpuSeconds(child.pid);
      await sleep(overMs);
      return (percent = (100_000 * (cpuSeconds(child.pid) - before)) / overMs) < CALM_PERCENT;
    },
    1,
  );
  return percent;
}

/** Symbols that are each seen once: read and refreshed until their windows are empty, and then retired after a restart. */
export async function symbolsSuite(session: Session): Promise<Tables> {
  const lab = await session.shared(openLab);
  const count = session.ticks ?? session.sized(1_000_000, 3000);
  const windowsMs = session.sized([1000, 3000, 6000], [100, 200, 300]);
  const horizon = `${windowsMs[2]}ms`;
  const feed = await loadContracts(session, count);
  const app = await lab.newApp(feed.topic);
  const live = followLive(lab, stateTopicName(app.name));
  const progress = progressOf(lab, app);
  const symbols: Row[] = [];
  try {
    for (const retire of ['off', horizon]) {
      const config = {
        dedup: { horizon },
        state: { retire },
        features: featuresOver(windowsMs.map((ms) => `${ms}ms`)),
      };
      const child = await ticksieve(session, { config }).start(app, DEFAULT_LAUNCH);
      try {
        await child.until('catching up', async () => (await progress()) >= count, 100);
        const [startMs, startSeconds] = [performance.now(), cpuSeconds(child.pid)];
        await sleep(retire === 'off' ? windowsMs[2] : 0);
        const snapshots = retire === 'off' ? count : 0;
        const isStored = async (): Promise<boolean> => (await live()).snapshots === snapshots;
        await child.until(`storing ${snapshots} snapshots`, isStored, session.sized(3000, 200));
        const thenOneCorePercent = await untilCalm(child, session.sized(2000, 500));
        symbols.push(
          session.note({
            case: retire === 'off' ? 'before retirement' : 'after retirement',
            symbols: count,
            busySeconds: (performance.now() - startMs) / 1000,
            cpuSeconds: cpuSeconds(child.pid) - startSeconds,
            thenOneCorePercent,
            peakMemoryMb: peakResidentMb(child.pid),
            diskMb: (await directoryBytes(app.dir)) / MEGABYTE,
            topicBytesEach: (await live()).bytes / count,
          }),
        );
      } finally {
        await child.stop('SIGTERM');
      }
    }
  } finally {
    await lab.remove(app);
  }
  return { symbols };
}
