import { expect, test } from 'vitest';
import { Turns } from './turns';

const TURN_RECORDS = 10_000;

/** Reads each partition's backlog, and returns the partition of every turn. A live one has a few records each time. */
async function turnsOf(backlogs: (number | 'live')[]) {
  const turns = new Turns({ defer: setImmediate } as any, 4096);
  const order: number[] = [];
  let behind = backlogs.filter((backlog) => backlog !== 'live').length;
  const follow = async (partition: number) => {
    while (behind > 0) await turns.take(10).then(() => order.push(partition));
  };
  const catchUp = async (partition: number, backlog: number) => {
    for (let lag = backlog; lag > 0; lag -= TURN_RECORDS)
      await turns.take(lag).then(() => order.push(partition));
    behind--;
  };
  await Promise.all(backlogs.map((backlog, at) => (backlog === 'live' ? follow(at) : catchUp(at, backlog))));
  return order;
}

function longestWait(order: number[], partition: number) {
  const own = order.flatMap((each, turn) => (each === partition ? [turn] : []));
  return Math.max(...own.map((turn, index) => turn - (own[index - 1] ?? 0)));
}

test('backlogs of different sizes end together', async () => {
  const order = await turnsOf([500_000, 2_000_000, 900_000]);
  for (const partition of [0, 1, 2]) expect(order.length - order.lastIndexOf(partition)).toBeLessThan(10);
});

test('a live partition never gives way to a backlog', async () => {
  expect(longestWait(await turnsOf(['live', 5_000_000, 1_000_000]), 0)).toBeLessThanOrEqual(3);
});

test('a small backlog is not starved by a large one', async () => {
  expect(longestWait(await turnsOf([200_000, 20_000_000]), 0)).toBeLessThanOrEqual(30);
});
