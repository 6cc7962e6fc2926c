import { decodeText } from '@ticksieve/engine';
import { describe, expect, test } from 'vitest';
import { audit } from './audit';
import { SIM_SETTINGS, TOPICS } from './editions';
import { World } from './world';

const PATIENCE_MS = 1_000;
/** For fetches and commits, some of which are slow. */
const SLACK_MS = 300;
const HOUR_MS = 3_600_000;
const SEEDS = [1, 2, 3];

describe.each([
  ['repartitioned partitions', { repartition: true }, 2, { partition: 1 }],
  ['topics', { moreInputs: ['quotes'] }, 1, { topic: 'quotes' }],
])('merging %s', (_, merging, partitions, SECOND) => {
  const FIRST = { partition: 0 };

  function setUp(seed, tamper?) {
    const engine = { ...SIM_SETTINGS.engine, horizonUs: HOUR_MS * 1000, maxFutureUs: HOUR_MS * 1000 };
    const tuning = { ...SIM_SETTINGS.tuning, checkpointEveryMs: 3_000, engineLimits: undefined };
    const editions = [{ ...SIM_SETTINGS, ...merging, engine, tuning, patienceMs: PATIENCE_MS }];
    const world = new World({ seed, partitions, editions, moreInputs: editions[0].moreInputs, tamper });
    const sentAtMs = new Map();
    const send = (place, leadMs = 0, symbol = 'AAA') => {
      const { nowMs } = world.timeline;
      const event_id = String(sentAtMs.size);
      if (leadMs <= 0) sentAtMs.set(event_id, nowMs);
      else sentAtMs.set(event_id, undefined);
      world.send(
        { symbol, event_id, event_time_us: 1000 * Math.floor(nowMs + leadMs), price: 1, qty: 1 },
        place,
      );
    };
    const feed = async (places, everyMs, forMs, leadMs = 0) => {
      for (let passedMs = 0; passedMs < forMs; passedMs += everyMs) {
        for (const place of places) send(place, leadMs);
        await world.timeline.run(everyMs);
      }
    };
    /** How long each tick that was not ahead waited, in the order of the clean topic. */
    const waits = async () => {
      expect(await world.timeline.run(5_000, () => world.caughtUp)).toBe(true);
      await world.timeline.run(100);
      audit(world);
      const found = world.broker
        .partitionsOf(TOPICS.clean)
        .flatMap((log) => log.committed())
        .map(({ value, timestampMs }) => timestampMs - sentAtMs.get(JSON.parse(decodeText(value)).event_id))
        .filter((waitMs) => !Number.isNaN(waitMs));
      expect(found).toHaveLength([...sentAtMs.values()].filter(Boolean).length);
      return found;
    };
    return { world, send, feed, waits };
  }

  async function startLive(seed) {
    const run = setUp(seed);
    run.world.start();
    await run.world.timeline.run(1_500);
    return run;
  }

  test.each([5, 50, 700, 1_100])(
    'a silent one holds back a tick every %d ms for the patience at most',
    async (everyMs) => {
      for (const seed of SEEDS) {
        const { feed, waits } = await startLive(seed);
        await feed([FIRST], everyMs, everyMs < 10 ? 1_500 : 4_000);
        const found = await waits();
        expect(found[0]).toBeGreaterThan(PATIENCE_MS - 2);
        expect(Math.max(...found)).toBeLessThan(PATIENCE_MS + SLACK_MS);
      }
    },
  );

  test('one that has fallen silent is waited for once', async () => {
    for (const seed of SEEDS) {
      const { feed, waits } = await startLive(seed);
      await feed([FIRST, SECOND], 50, 500);
      await feed([FIRST], 50, 3_000);
      const found = await waits();
      expect(Math.max(...found)).toBeLessThan(PATIENCE_MS + SLACK_MS);
      expect(Math.max(...found.slice(-30))).toBeLessThan(SLACK_MS);
    }
  });

  test.each([
    ['a day ahead of the clock', 24 * HOUR_MS, 0, SLACK_MS],
    ['a day ahead in an old feed', 24 * HOUR_MS, 48 * HOUR_MS, SLACK_MS],
    ['half an hour ahead', HOUR_MS / 2, 0, PATIENCE_MS + SLACK_MS],
    ['half a minute ahead', 30_000, 0, PATIENCE_MS + SLACK_MS],
  ])('a tick that is %s stalls nothing', async (_, leadMs, ageMs, limitMs) => {
    for (const seed of SEEDS) {
      const { send, feed, waits } = await startLive(seed);
      await feed([FIRST, SECOND], 50, 300, -ageMs);
      send(SECOND, leadMs - ageMs, 'BB');
      await feed([FIRST, SECOND], 50, 3_000, -ageMs);
      // The last tick of all waits out the patience, since an earlier one could still come.
      expect(Math.max(...(await waits()).slice(0, -2))).toBeLessThan(limitMs);
    }
  });

  test('one that is far ahead is not read into memory', async () => {
    const polled = { ahead: 0, behind: 0, aheadWhileBehind: 0 };
    const { world, send, waits } = setUp(1, (ports) => {
      const read = ports.log.read.bind(ports.log);
      ports.log.read = (topic, partition, offset) => {
        const reader = read(topic, partition, offset);
        if (!world.inputs.includes(topic)) return reader;
        const side = topic === TOPICS.input && partition === 0 ? 'behind' : 'ahead';
        const poll = reader.poll.bind(reader);
        reader.poll = (into) => {
          if (!poll(into)) return false;
          polled[side] += into.count;
          if (side === 'behind') polled.aheadWhileBehind = polled.ahead;
          return true;
        };
        return reader;
      };
      return ports;
    });
    for (let row = 0; row < 300; row++) {
      send(FIRST, row - HOUR_MS);
      send(SECOND, row - HOUR_MS / 2);
    }
    world.start();
    await world.timeline.run(500);
    await waits();
    expect(polled).toMatchObject({ ahead: 300, behind: 300 });
    expect(polled.aheadWhileBehind).toBeLessThanOrEqual(SIM_SETTINGS.tuning.batchRows + 1);
  });
});
