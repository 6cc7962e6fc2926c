import { type IdSearch, SieveError } from '@ticksieve/engine';
import { audit } from './audit';
import { auditListing } from './latest-audit';
import type { Bug } from './bugs';
import { Chance } from './chance';
import { Finding } from './comparisons';
import { TOPICS } from './editions';
import { Feed } from './feed';
import { Fleet } from './fleet';
import { withLanguage } from './language';
import { drawPlot, drawPlotName, type Plot, type PlotName } from './plot';
import type { SimTick } from './sim-codec';
import { World } from './world';

const TROUBLE_MS = 2_500;
const RECOVERY_LIMIT_MS = 30_000;
/** Long enough to report every open gap: the grace, a pause between sweeps, and asking the repartitioner before each. */
const SETTLING_MS = 1_800;
/** After the last record of a backlog: its transactions have ended, its schemas are known and its times have come. */
const BACKLOG_AGE_MS = 400;
/** How long faults go on once there is a backlog to work off. */
const CATCH_UP_TROUBLE_MS = 1_000;
const LOOK_UPS = 12;
const LISTING_TRIES = 3;

export interface RunReport {
  /** What went wrong, if anything. */
  readonly finding?: string;
  readonly faults: number;
  readonly records: number;
  readonly commits: number;
  readonly steps: number;
}

/** One whole run: a feed and faults, then calm until the group has caught up, then the audit. */
export async function simulate(
  seed: number,
  options: { bug?: Bug; plot?: PlotName; trace?: (line: string) => void } = {},
): Promise<RunReport> {
  const chance = new Chance(~seed);
  const drawn = drawPlot(options.plot ?? drawPlotName(new Chance(seed + 2 ** 30)), chance);
  const plot = [1, 5, 6].includes(seed % 7) ? withLanguage(drawn, new Chance(seed + 2 ** 29)) : drawn;
  const world = new World({
    seed,
    partitions: plot.producers ? chance.int(2, 4) : chance.int(1, plot.name === 'steady' ? 4 : 3),
    producers: plot.producers,
    moreInputs: plot.moreInputs,
    editions: [...new Set([...plot.editions, ...plot.later])],
    lists: seed % 4 === 3,
    tamper: options.bug,
    trace: options.trace,
  });
  const { timeline, broker } = world;
  const backlog = plot.name === 'backlog';
  const troubleMs = backlog ? CATCH_UP_TROUBLE_MS : TROUBLE_MS;
  world.trace(
    `The plot is ${plot.name}${world.lists ? ', with lists' : ''}${plot.last ? ', with bars' : ''}`,
  );
  if (backlog) {
    new Feed(world).schedule(chance.int(80, 180), TROUBLE_MS);
    await timeline.run(TROUBLE_MS + BACKLOG_AGE_MS);
  }
  const fleet = new Fleet(world, chance.int(1, 3), plot.editions);
  const feed = new Feed(world, () => fleet.instances);
  let finding: string | undefined;
  try {
    if (backlog) fleet.ambushes = chance.int(2, 6);
    else feed.schedule(chance.int(60, 140), troubleMs);
    fleet.schedule(chance.int(4, 14), troubleMs);
    for (let left = LOOK_UPS; left > 0; left--)
      timeline.after(chance.next() * troubleMs, () => lookUp(world, fleet, feed));
    await unfold(plot, world, fleet, troubleMs + 100);
    fleet.heal();
    if (plot.last) fleet.rollOut(plot.last);
    await settle(world, fleet);
    audit(world, feed.promised, backlog);
    if (plot.last) await listWhenReady(world, fleet);
  } catch (error) {
    finding =
      error instanceof Finding || error instanceof SieveError
        ? error.message
        : String((error as Error).stack);
  }
  const records = world.inputs
    .flatMap((topic) => broker.partitionsOf(topic))
    .reduce((sum, log) => sum + log.records.length, 0);
  return { finding, faults: fleet.faults, records, commits: broker.commits.length, steps: timeline.steps };
}

/** Lets the time of the faults pass, with the change that the plot has in it. */
async function unfold(
  { name, editions, later }: Plot,
  world: World,
  fleet: Fleet,
  forMs: number,
): Promise<void> {
  const { broker, chance, timeline } = world;
  const endMs = timeline.nowMs + forMs;
  if (name === 'chosen') fleet.remedy = later;
  if (name === 'added' || name === 'growth') {
    await timeline.run(chance.int(300, forMs / 2));
    await timeline.run(RECOVERY_LIMIT_MS, () => broker.commits.length > 0);
  }
  if (name === 'added') {
    fleet.ambushes = chance.int(0, 3);
    fleet.rollOut(later);
    // A deploy may be rolled back for a while, which takes the topics away again.
    if (chance.odds(0.5)) fleet.editions = [...editions, ...later];
  } else if (name === 'growth') {
    const count = chance.int(1, 2);
    const topics = chance.odds(0.5) ? world.inputs : [chance.pick(world.inputs)];
    world.trace(`${topics.join()} gains ${count} partitions`);
    for (const topic of topics) broker.addPartitions(topic, count);
    fleet.remedy = later;
  }
  await timeline.run(Math.max(endMs - timeline.nowMs, 0));
  // An instance may notice new partitions only at its next routine check.
  if (name === 'growth' && fleet.editions !== later) {
    await timeline.run(RECOVERY_LIMIT_MS, () => fleet.editions === later);
    await timeline.run(CATCH_UP_TROUBLE_MS);
  }
  if (name === 'added') fleet.rollOut(later);
}

export async function settle(world: World, fleet: Fleet): Promise<void> {
  let calmMs = 0;
  for (let waitedMs = 0; calmMs < SETTLING_MS; waitedMs += 100) {
    if (fleet.failures.length > 0) throw fleet.failures[0];
    if (waitedMs > RECOVERY_LIMIT_MS)
      throw new Finding('the group never caught up after the faults had ended');
    await world.timeline.run(100);
    calmMs = world.caughtUp && fleet.whole ? calmMs + 100 : 0;
  }
  if (fleet.failures.length > 0) throw fleet.failures[0];
}

/** A listing may be the first to meet a hole in a store, or a producer that a late request has fenced. */
async function listWhenReady(world: World, fleet: Fleet): Promise<void> {
  for (let left = LISTING_TRIES - 1; ; left--) {
    try {
      return await auditListing(world, fleet.instances);
    } catch (error) {
      if (left === 0 || !isRefusal(error)) throw error;
      await settle(world, fleet);
    }
  }
}

function isRefusal(error: unknown): boolean {
  return error instanceof SieveError && ['not_ready', 'not_owner'].includes(error.code);
}

/** An id that a look-up shows must be in the clean topic by the time of the answer. */
function lookUp(world: World, fleet: Fleet, feed: Feed): void {
  const { symbol, event_id: id = '' } = feed.sent.at(-1) ?? { symbol: 'AAA' };
  for (const { runtime } of fleet.instances) {
    const check = (search: IdSearch | undefined): void => {
      const isIt = (tick: SimTick): boolean => tick.symbol === symbol && tick.event_id === id;
      if (search?.found.length && !world.read<SimTick>(TOPICS.clean).some(isIt)) {
        fleet.failures.push(new Finding(`a look-up showed ${symbol} ${id} before it was committed`));
      }
    };
    const failed = (error: unknown): void => {
      if (!isRefusal(error)) fleet.failures.push(error);
    };
    runtime.describeId(symbol, '', id).then(check, failed);
    // These must change nothing that the audit can see.
    runtime.findings().catch(failed);
    if (world.hasLanguage) runtime.listFeatures(0, { from: 0, limit: 4 }).catch(failed);
  }
}
