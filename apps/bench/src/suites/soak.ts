import { setTimeout as sleep } from 'node:timers/promises';
import { TickGenerator, type TrueCounts } from '@ticksieve/generator';
import { stateTopicName } from '@ticksieve/runtime';
import { DEFAULT_LAUNCH } from '../kafka/contender';
import { progressOf } from '../kafka/drain';
import { Feed } from '../kafka/feed';
import { openLab } from '../kafka/lab';
import { ticksieve } from '../kafka/ticksieve';
import { segmentBytes } from '../kafka/topic-size';
import { directoryBytes } from '../measure/directory-size';
import { sum } from '../measure/statistics';
import { peakResidentMb, residentMb } from '../measure/usage';
import type { Row, Session, Tables } from '../suite';
import { DUPLICATE_SHARE, MEGABYTE, SECOND_US, workload } from '../workload';
import { beyondBudgetsMb } from './memory';

const TICKS_PER_SECOND = 50_000;
const FULL_SECONDS = 1800;
const BUDGET_MB = 256;
const SAMPLES_PER_ROW = 12;
/** The feed waits for a program that is this far behind, so that retention never deletes unread input. */
const MOST_LAG_SECONDS = 5;
const SHORT_RETENTION = { 'retention.ms': '60000', 'segment.ms': '20000' };
/** A size is level when its mean over the last third of the run is at most this times that over the middle third. */
const MOST_GROWTH = 1.1;

const MEASURES = { residentMb: 'resident memory', diskMb: 'state.dir', stateTopicMb: 'state topic' };
type Sample = Readonly<Record<keyof typeof MEASURES, number>>;

function meanOf(samples: readonly Sample[], key: keyof Sample): number {
  return sum(samples.map((sample) => sample[key])) / samples.length;
}

function levels(samples: readonly Sample[]): Row[] {
  const third = Math.floor(samples.length / 3);
  return (Object.keys(MEASURES) as (keyof typeof MEASURES)[]).map((key) => {
    const middleThirdMb = meanOf(samples.slice(-2 * third, -third), key);
    const lastThirdMb = meanOf(samples.slice(-third), key);
    const growth = lastThirdMb / middleThirdMb;
    const highestMb = Math.max(...samples.map((sample) => sample[key]));
    return {
      measure: MEASURES[key],
      middleThirdMb,
      lastThirdMb,
      highestMb,
      growth,
      level: growth <= MOST_GROWTH,
    };
  });
}

/** `summary` is what `run` prints when it stops. */
function checkCounts(summary: string, { read, accepted }: TrueCounts): Row {
  const expected = { read, accepted, duplicate: read - accepted, rejected: 0 };
  for (const [name, count] of Object.entries(expected)) {
    const shown = new RegExp(`^${name} +([\\d,]+)$`, 'm').exec(summary)?.[1].replaceAll(',', '');
    if (Number(shown) !== count) throw new Error(`${name} should be ${count}, but run counted:\n${summary}`);
  }
  return expected;
}

/** Every soak spans at least 30 minutes of event time, so in a short one ids expire and windows fill too. */
export async function soakSuite(session: Session): Promise<Tables> {
  const seconds = session.minutes === undefined ? session.sized(FULL_SECONDS, 2) : 60 * session.minutes;
  const ticks = session.ticks ?? seconds * session.sized(TICKS_PER_SECOND, 5000);
  const rate = ticks / seconds;
  const spanSeconds = Math.max(seconds, FULL_SECONDS);
  const generator = new TickGenerator({
    ...workload('random', ticks),
    ticksPerSecond: (ticks * (1 - DUPLICATE_SHARE)) / spanSeconds,
    startUs: Date.now() * 1000 - spanSeconds * SECOND_US,
  });
  const lab = await session.shared(openLab);
  const feed = await Feed.open(session, 'avro', SHORT_RETENTION);
  const app = await lab.newApp(feed.topic, SHORT_RETENTION);
  const longestMs = 2000 * seconds + 300_000;
  const child = await ticksieve(session, { longestMs }).start(app, DEFAULT_LAUNCH);
  try {
    const progress = progressOf(lab, app);
    const untilCommitted = (count: number): Promise<void> =>
      child.until(`committing ${count} ticks`, async () => (await progress()) >= count, 50);
    await feed.load(generator, 1);
    await untilCommitted(1);
    const topicBytes = await segmentBytes(lab, stateTopicName(app.name));

    const startMs = performance.now();
    const sendUpTo = async (count: number): Promise<void> => {
      await untilCommitted(generator.counts.read - rate * MOST_LAG_SECONDS);
      while (generator.counts.read < count) {
        await sleep(10);
        const due = Math.min(count, Math.floor((rate * (performance.now() - startMs)) / 1000));
        await feed.load(generator, due - generator.counts.read);
      }
    };
    // Samples follow the ticks and not the clock, so a busy machine makes the run longer and changes no figure.
    const rows = Math.ceil(seconds / 60);
    const samples: Sample[] = [];
    const soak: Row[] = [];
    for (let minute = 1; minute <= rows; minute++) {
      while (samples.length < minute * SAMPLES_PER_ROW) {
        await sendUpTo(Math.round((ticks * (samples.length + 1)) / (rows * SAMPLES_PER_ROW)));
        samples.push({
          residentMb: residentMb(child.pid),
          diskMb: (await directoryBytes(app.dir)) / MEGABYTE,
          stateTopicMb: (await topicBytes()) / MEGABYTE,
        });
      }
      const means = Object.keys(MEASURES).map((key): [string, number] => [
        key,
        Math.round(meanOf(samples.slice(-SAMPLES_PER_ROW), key as keyof Sample)),
      ]);
      soak.push(session.note({ minute, ...Object.fromEntries(means) }));
    }
    await untilCommitted(ticks);
    const ticksPerSecond = (1000 * ticks) / (performance.now() - startMs);
    const peakMb = peakResidentMb(child.pid);
    await child.stop('SIGTERM');
    const counts = checkCounts((await child.finished()).output, generator.counts);
    const memory = { peakResidentMb: peakMb, beyondBudgetsMb: beyondBudgetsMb(peakMb, BUDGET_MB, 1) };
    return { soak, soakLevels: levels(samples), soakTotals: [{ ...counts, ticksPerSecond, ...memory }] };
  } finally {
    await child.stop('SIGKILL');
    await lab.remove(app);
  }
}
