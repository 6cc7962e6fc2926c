import {
  batchRowsFor,
  DEFAULT_SETTINGS,
  drive,
  Engine,
  Results,
  TickBatch,
  type Aggregate,
  type EngineSettings,
} from '@ticksieve/engine';
import { TickGenerator } from '@ticksieve/generator';
import { DEFAULT_TUNING } from '@ticksieve/runtime';
import { openScratchStore } from '@ticksieve/store';
import { watchCollector } from '../measure/collector-watch';
import { Histogram } from '../measure/histogram';
import { hex, sum } from '../measure/statistics';
import { peakResidentMb } from '../measure/usage';
import { MEGABYTE } from '../workload';
import type { EngineFigures, EngineJob } from './engine-job';
import { VerdictCheck } from './verdict-check';

const DEFAULT_BUDGET_BYTES = 256 * MEGABYTE;
const NOW_US = Date.now() * 1000;

const LARGEST_TRADE: Aggregate = {
  empty: [0],
  add: (state, trade) => void (state[0] = Math.max(state[0], trade.qty)),
  merge: (state, later) => void (state[0] = Math.max(state[0], later[0])),
  value: (state) => state[0],
};

function settingsOf(job: EngineJob): EngineSettings {
  return {
    ...DEFAULT_SETTINGS,
    horizonUs: job.horizonUs === 'forever' ? Infinity : job.horizonUs,
    features: (job.features ?? DEFAULT_SETTINGS.features).map((feature) =>
      feature.fn === 'custom' ? { ...feature, aggregate: LARGEST_TRADE, revision: '1' } : feature,
    ),
  };
}

const job = JSON.parse(process.argv[2]) as EngineJob;
const settings = settingsOf(job);
const generator = new TickGenerator(job.stream);
const check = new VerdictCheck(generator);
const batch = new TickBatch(batchRowsFor(settings.features.length));
const results = new Results(settings.features.length, batch.capacity);
const store = await openScratchStore(job.scratchDir);
const idleResidentMb = process.memoryUsage.rss() / MEGABYTE;
const budget = { dedupBytes: job.dedupBytes ?? DEFAULT_BUDGET_BYTES, windowBytes: DEFAULT_BUDGET_BYTES };
const engine = await drive(Engine.open({ settings, seed: 1, budget, filter: job.filter }), (keys) =>
  store.read(keys),
);

class Stretch {
  readonly calls = new Histogram();
  ticks = 0;
  engineMs = 0;
  storeMs = 0;
  longestCheckpointMs = 0;
  longestPauseMs = 0;
  peakDedupBytes = 0;

  async runTo(read: number): Promise<void> {
    while (generator.counts.read < read) {
      this.ticks += generator.fill(batch, Math.min(job.rows ?? batch.capacity, read - generator.counts.read));
      const startMs = performance.now();
      const work = engine.process(batch, results, NOW_US);
      for (let step = work.next(); !step.done;) step = work.next(await store.read(step.value));
      const callMs = performance.now() - startMs;
      this.engineMs += callMs;
      this.calls.add(callMs);
      check.judge(batch, results);
      // The runtime makes a checkpoint straight after a call, so other work waits for both.
      const full = engine.wantsCheckpoint || engine.dirtyBytes >= DEFAULT_TUNING.checkpointBytes;
      const checkpointMs = full ? await this.checkpoint() : 0;
      this.longestPauseMs = Math.max(this.longestPauseMs, callMs + checkpointMs);
    }
  }

  /** Returns the engine's own time, without the wait for the store. */
  async checkpoint(): Promise<number> {
    const { recentIdBytes, indexBytes, filterBytes } = engine.stats();
    this.peakDedupBytes = Math.max(this.peakDedupBytes, recentIdBytes + indexBytes + filterBytes);
    const startMs = performance.now();
    const checkpoint = engine.checkpoint();
    const madeMs = performance.now();
    await store.write(checkpoint.changes);
    const storedMs = performance.now();
    checkpoint.stored();
    const pauseMs = madeMs - startMs + performance.now() - storedMs;
    this.engineMs += pauseMs;
    this.storeMs += storedMs - madeMs;
    this.longestCheckpointMs = Math.max(this.longestCheckpointMs, pauseMs);
    return pauseMs;
  }
}

const warmUpTicks = job.warmUpTicks ?? 0;
await new Stretch().runTo(warmUpTicks);

const timed = new Stretch();
const stopWatching = watchCollector();
const tenthTicks = (generator.options.ticks - warmUpTicks) / 10;
const tenthsMs: number[] = [];
for (let tenth = 1; tenth <= 10; tenth++) {
  await timed.runTo(warmUpTicks + Math.round(tenth * tenthTicks));
  if (tenth === 10) await timed.checkpoint();
  tenthsMs.push(timed.engineMs + timed.storeMs - sum(tenthsMs));
}
const { allocatedBytes, ...collections } = stopWatching();

const figures: EngineFigures = {
  ticksPerSecond: (1000 * timed.ticks) / timed.engineMs,
  storedTicksPerSecond: (1000 * timed.ticks) / sum(tenthsMs),
  tenthsTicksPerSecond: tenthsMs.map((ms) => (1000 * tenthTicks) / ms),
  callP50Us: 1000 * timed.calls.quantileMs(0.5),
  callP999Us: 1000 * timed.calls.quantileMs(0.999),
  longestPauseMs: Math.max(timed.longestPauseMs, timed.longestCheckpointMs, collections.longestCollectionMs),
  longestCallMs: timed.calls.longestMs,
  longestCheckpointMs: timed.longestCheckpointMs,
  ...collections,
  allocatedBytesPerTick: allocatedBytes / timed.ticks,
  idleResidentMb,
  peakResidentMb: peakResidentMb(process.pid),
  peakDedupMb: timed.peakDedupBytes / MEGABYTE,
  pagesRead: engine.stats().pagesRead,
  accepted: check.accepted,
  wrongVerdicts: check.wrong,
  hash: hex(check.hash),
};
await store.close();
console.log(JSON.stringify(figures));
