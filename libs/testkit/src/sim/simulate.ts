import { SieveError } from '@ticksieve/engine';
import { audit, Finding } from './audit';
import type { Bug } from './bugs';
import { Chance } from './chance';
import { drawEditions, TOPICS } from './editions';
import { Feed } from './feed';
import { Fleet } from './fleet';
import type { SimTick } from './sim-codec';
import { World } from './world';

const TROUBLE_MS = 2_500;
const RECOVERY_LIMIT_MS = 30_000;
/** Long enough for the wall clock to report every open gap. */
const SETTLING_MS = 1_300;
const LOOK_UPS = 12;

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
  options: { bug?: Bug; trace?: (line: string) => void } = {},
): Promise<RunReport> {
  const chance = new Chance(~seed);
  const editions = drawEditions(chance);
  const world = new World({
    seed,
    partitions: chance.int(1, 4),
    editions,
    tamper: options.bug,
    trace: options.trace,
  });
  const { timeline, broker } = world;
  const fleet = new Fleet(world, chance.int(1, 3));
  const feed = new Feed(world, () => fleet.instances);
  let finding: string | undefined;
  try {
    feed.schedule(chance.int(60, 140), TROUBLE_MS);
    fleet.schedule(chance.int(4, 14), TROUBLE_MS);
    for (let left = LOOK_UPS; left > 0; left--)
      timeline.after(chance.next() * TROUBLE_MS, () => lookUp(world, fleet, feed));
    await timeline.run(TROUBLE_MS + 100);
    fleet.heal();
    await settle(world, fleet);
    audit(world, feed.promised);
  } catch (error) {
    finding =
      error instanceof Finding || error instanceof SieveError
        ? error.message
        : String((error as Error).stack);
  }
  const records = broker.partitionsOf(TOPICS.input).reduce((sum, log) => sum + log.records.length, 0);
  return { finding, faults: fleet.faults, records, commits: broker.commits.length, steps: timeline.steps };
}

async function settle(world: World, fleet: Fleet): Promise<void> {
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

/** An id that a look-up shows must be in the clean topic by the time of the answer. */
function lookUp(world: World, fleet: Fleet, feed: Feed): void {
  const { symbol, event_id: id = '' } = feed.sent.at(-1) ?? { symbol: 'AAA' };
  for (const { runtime } of fleet.instances) {
    const check = (found: readonly unknown[]): void => {
      const isIt = (tick: SimTick): boolean => tick.symbol === symbol && tick.event_id === id;
      if (found.length > 0 && !world.read<SimTick>(TOPICS.clean).some(isIt)) {
        fleet.failures.push(new Finding(`a look-up showed ${symbol} ${id} before it was committed`));
      }
    };
    runtime.describeId(symbol, '', id).then(check, (error: unknown) => {
      if (!(error instanceof SieveError)) fleet.failures.push(error);
    });
  }
}
