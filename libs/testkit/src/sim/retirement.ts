import { decodeText, type SieveEvent } from '@ticksieve/engine';
import { stateTopicName, type RuntimeSettings } from '@ticksieve/runtime';
import { Chance } from './chance';
import { compareLists, Finding } from './comparisons';
import { drawEditions, TOPICS } from './editions';
import { Fleet } from './fleet';
import { BARS_TOPIC, LATEST_TOPIC } from './language';
import type { SimRejection, SimTick } from './sim-codec';
import { settle } from './simulate';
import { World } from './world';

/** Shorter than most faults, so that ticks often wait for longer than this. */
const RETIRE_MS = 250;
const TROUBLE_MS = 3_000;
const SYMBOLS = 8;
const LIVES = 30;

/**
 * A run with faults in which symbols retire and return. When they retire is up to the wall clock, so the audit holds
 * it to what is true at any timing. Returns how many copies came too late to be duplicates, or throws a `Finding`.
 */
export async function simulateRetirement(seed: number): Promise<number> {
  const chance = new Chance(~seed);
  const editions = [drawEdition(chance)];
  const world = new World({ seed, partitions: chance.int(1, 3), editions });
  const fleet = new Fleet(world, chance.int(1, 3), editions);
  const sent = scheduleLives(world);
  fleet.schedule(chance.int(4, 14), TROUBLE_MS);
  await world.timeline.run(TROUBLE_MS + RETIRE_MS);
  fleet.heal();
  await settle(world, fleet);

  const tooOld = world.read<SimRejection>(TOPICS.rejected).length;
  for (const tick of sent) world.send(tick);
  await settle(world, fleet);
  const rejections = world.read<SimRejection>(TOPICS.rejected);
  const nameOf = ({ symbol, event_id }: SimTick): string => `${symbol} ${event_id}`;
  expectSame(sent.map(nameOf), world.read<SimTick>(TOPICS.clean).map(nameOf), 'clean');
  expectSame(
    Array.from({ length: tooOld + sent.length }, () => 'too_old'),
    rejections.map(({ reason }) => reason),
    'rejected',
  );
  expectSame([], liveKeys(world, LATEST_TOPIC), 'latest');
  const pages = liveKeys(world, stateTopicName(editions[0].app)).filter((key) => /^p[stqghb]/.test(key));
  expectSame([], pages, 'state');
  const raised = new Set<string>();
  for (const { type, symbol } of world.read<SieveEvent>(TOPICS.events)) {
    if (raised.delete(symbol) !== (type === 'alert_cleared'))
      throw new Finding(`${symbol} has ${type} twice`);
    if (type === 'alert_raised') raised.add(symbol);
  }
  expectSame([], [...raised], 'raised alerts');
  return tooOld;
}

function drawEdition(chance: Chance): RuntimeSettings {
  const [drawn] = drawEditions(chance);
  return {
    ...drawn,
    retireAfterMs: RETIRE_MS,
    latestTopic: LATEST_TOPIC,
    barsTopic: BARS_TOPIC,
    engine: {
      ...drawn.engine,
      horizonUs: 1000 * RETIRE_MS,
      features: [{ name: 'volume', fn: 'volume', last: 3 }],
      alerts: [{ name: 'busy', feature: 'volume', above: 1 }],
      bars: [{ name: 'bar', everyUs: 1_000_000, graceUs: 0 }],
    },
  };
}

/**
 * Each life is a tick, a late one that is sent before its symbol may retire, and a copy at any time. Only a symbol that
 * retired with input waiting would refuse the late one. Returns the distinct ticks, as they are sent.
 */
function scheduleLives(world: World): SimTick[] {
  const { chance, timeline } = world;
  const sent: SimTick[] = [];
  for (let life = 0; life < LIVES; life++) {
    const startMs = (life * TROUBLE_MS) / LIVES;
    const event_time_us = Math.floor(timeline.nowMs + startMs) * 1000;
    const tick = {
      symbol: `C${chance.int(1, SYMBOLS)}`,
      event_id: `${life}`,
      event_time_us,
      price: 1,
      qty: 1,
    };
    const late = { ...tick, event_id: `${life}-late`, event_time_us: event_time_us - 1 };
    sent.push(tick, late);
    timeline.after(startMs, () => world.send(tick));
    timeline.after(startMs + chance.int(1, RETIRE_MS - 10), () => world.send(late));
    timeline.after(startMs + 1 + chance.next() * (TROUBLE_MS - startMs), () => world.send(tick));
  }
  return sent;
}

/** The keys that a compaction would leave. */
function liveKeys({ broker }: World, topic: string): string[] {
  return broker.partitionsOf(topic).flatMap((log) => {
    const last = new Map(
      log.committed().map(({ key, value }) => [decodeText(key ?? new Uint8Array()), value]),
    );
    return [...last].filter(([, value]) => value !== null).map(([key]) => key);
  });
}

function expectSame(expected: string[], actual: string[], where: string): void {
  const fault = compareLists(expected.sort(), actual.sort());
  if (fault) throw new Finding(`${where}: ${fault}`);
}
