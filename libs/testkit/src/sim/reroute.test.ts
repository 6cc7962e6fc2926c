import { NO_CHOICE } from '@ticksieve/runtime';
import { expect, test } from 'vitest';
import { SESSION_MS, SIM_SETTINGS, TOPICS } from './editions';
import { World } from './world';

const SEEDS = [1, 2, 3, 4, 5];
const TICKS = 40;

/** Two instances of a new app meet their first ticks. The second needs `delayMs` to prepare for the chosen route. */
async function chooseRoute(seed, delayMs) {
  const editions = [{ ...SIM_SETTINGS, choice: NO_CHOICE }];
  let choosing = false;
  const tamper = (ports) => ({
    ...ports,
    async encoder() {
      if (choosing && ports.host === slow.process)
        await new Promise((resolve) => ports.host.after(delayMs, resolve));
      return ports.encoder();
    },
  });
  const world = new World({ seed, partitions: 4, editions, tamper });
  const [quick, slow] = [world.start(), world.start()];
  const owners = () => quick.runtime.status().partitions.map(({ owner }) => owner?.instanceId);
  await world.timeline.run(2_000);
  const before = owners();
  expect(new Set(before)).toEqual(new Set([quick.disk.id, slow.disk.id]));
  choosing = true;
  const event_time_us = 1000 * Math.floor(world.timeline.nowMs);
  for (let n = 0; n < TICKS; n++)
    world.send({ symbol: `S${n}`, event_id: 'a', event_time_us, price: 1, qty: 1 });
  const losesMember = (withinMs) => world.timeline.run(withinMs, () => world.broker.coordinator.size < 2);
  const expectEachOnce = async () => {
    expect(await world.timeline.run(5_000, () => world.caughtUp)).toBe(true);
    expect(world.read(TOPICS.clean)).toHaveLength(TICKS);
  };
  return { world, quick, slow, before, owners, losesMember, expectEachOnce };
}

test.for(SEEDS)('a change of route that outlasts a session moves no partition (seed %d)', async (seed) => {
  const { before, owners, losesMember, expectEachOnce } = await chooseRoute(seed, 1.5 * SESSION_MS);
  expect(await losesMember(10 * SESSION_MS)).toBe(false);
  await expectEachOnce();
  expect(owners()).toEqual(before);
});

test.for(SEEDS)(
  'an instance that is stuck in a change of route loses its partitions (seed %d)',
  async (seed) => {
    const { quick, owners, losesMember, expectEachOnce } = await chooseRoute(seed, 1000 * SESSION_MS);
    expect(await losesMember(10 * SESSION_MS)).toBe(true);
    await expectEachOnce();
    expect(owners()).toEqual(Array(4).fill(quick.disk.id));
  },
);

test.for(SEEDS)('an instance that is stopped in a change of route leaves at once (seed %d)', async (seed) => {
  const { world, slow, losesMember, expectEachOnce } = await chooseRoute(seed, 1000 * SESSION_MS);
  expect(await losesMember(1.5 * SESSION_MS)).toBe(false);
  slow.runtime.stop();
  expect(await losesMember(SESSION_MS / 2)).toBe(true);
  await world.finish(slow.runtime.done);
  await expectEachOnce();
});
