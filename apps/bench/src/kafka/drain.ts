import { repartitionTopicName } from '@ticksieve/runtime';
import type { Child } from '../measure/child';
import { sum } from '../measure/statistics';
import { cpuSeconds, peakResidentMb } from '../measure/usage';
import type { Session } from '../suite';
import { DEFAULT_LAUNCH, type Contender } from './contender';
import type { Backlog } from './feed';
import { endOffsets, openLab, type App, type Lab } from './lab';

const POLL_MS = 100;

export type DrainFigures = {
  readonly ticksPerSecond: number;
  readonly ticksPerCpuSecond: number;
  readonly appCpuPerTickUs: number;
  readonly brokerCpuPerTickUs: number;
  readonly peakResidentMb: number;
  /** From launch to the end, with start-up and warm-up. */
  readonly wholeRunSeconds: number;
};

export interface DrainOptions {
  /** Stop once this many are committed. By default the whole backlog. */
  readonly ticks?: number;
  /** The share of the ticks that is not timed. */
  readonly warmUpShare?: number;
  readonly mostSeconds?: number;
  /** The app has `input.repartition`, and drains the whole backlog. */
  readonly repartition?: boolean;
}

interface Sample {
  readonly ticks: number;
  readonly atMs: number;
  readonly appCpuSeconds: number;
  readonly brokerCpuSeconds: number;
}

/** Progress is what the group has committed, which no contender can report early. */
export function progressOf(lab: Lab, app: App, topic = app.topics.input): () => Promise<number> {
  let committed = 0;
  return async () => {
    try {
      committed = await lab.committed(app, topic);
    } catch (error) {
      // A new broker's group coordinator takes a moment to load.
      if (!(error as { retriable?: boolean }).retriable) throw error;
    }
    return committed;
  };
}

/** A forwarded tick counts once it is processed. Offsets count transaction markers too, so the end is checked apart. */
function progressBeyondRepartition(lab: Lab, app: App, ticks: number): () => Promise<number> {
  const topic = repartitionTopicName(app.name);
  const [forwarded, processed] = [progressOf(lab, app), progressOf(lab, app, topic)];
  return async () => {
    const sent = await forwarded();
    if (sent === 0) return 0;
    const end = sent < ticks ? Infinity : sum(await endOffsets(lab.log, topic));
    const committed = await processed();
    return committed >= end ? ticks : Math.min(committed, ticks - 1);
  };
}

async function watch(
  lab: Lab,
  app: App,
  child: Child,
  ticks: number,
  options: DrainOptions,
): Promise<DrainFigures> {
  const progress = options.repartition ? progressBeyondRepartition(lab, app, ticks) : progressOf(lab, app);
  const sample = (committed: number): Sample => ({
    ticks: committed,
    atMs: performance.now(),
    appCpuSeconds: cpuSeconds(child.pid),
    brokerCpuSeconds: cpuSeconds(lab.brokerPid),
  });
  const launched = sample(0);
  const samples = [launched];
  const done = async (): Promise<boolean> => {
    const committed = await progress();
    if (committed > samples[samples.length - 1].ticks) samples.push(sample(committed));
    return committed >= ticks;
  };
  await child.until(`committing ${ticks} ticks`, done, POLL_MS, 1000 * (options.mostSeconds ?? 600));

  const last = samples[samples.length - 1];
  // A toy backlog can be gone between two samples.
  const warm =
    samples.find((it) => it !== last && it.ticks >= (options.warmUpShare ?? 0.2) * ticks) ?? launched;
  const spent = (key: keyof Sample): number => last[key] - warm[key];
  return {
    ticksPerSecond: (1000 * spent('ticks')) / spent('atMs'),
    ticksPerCpuSecond: spent('ticks') / spent('appCpuSeconds'),
    appCpuPerTickUs: (1e6 * spent('appCpuSeconds')) / spent('ticks'),
    brokerCpuPerTickUs: (1e6 * spent('brokerCpuSeconds')) / spent('ticks'),
    peakResidentMb: peakResidentMb(child.pid),
    wholeRunSeconds: (last.atMs - child.startedMs) / 1000,
  };
}

/** Runs a new app over the backlog and ends it, as a rule with SIGKILL. The caller removes the app. */
export async function drain(
  session: Session,
  contender: Contender,
  backlog: Backlog,
  options: DrainOptions = {},
): Promise<{ app: App; figures: DrainFigures }> {
  const lab = await session.shared(openLab);
  const app = await lab.newApp(backlog.feed.topic);
  const child = await contender.start(app, DEFAULT_LAUNCH);
  try {
    const watching = watch(lab, app, child, options.ticks ?? backlog.counts.read, options);
    const signal = contender.profiled ? 'SIGTERM' : 'SIGKILL';
    return { app, figures: await watching.finally(() => child.stop(signal)) };
  } catch (error) {
    await lab.remove(app);
    throw error;
  }
}

export async function timeDrain(...args: Parameters<typeof drain>): Promise<DrainFigures> {
  const { app, figures } = await drain(...args);
  await (await args[0].shared(openLab)).remove(app);
  return figures;
}
