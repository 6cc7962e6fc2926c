import { expect, test } from 'vitest';
import { Turns } from './turns';

const TURN_RECORDS = 10_000;
const TURN_MS = 10;

/**
 * Reads each partition's backlog, and returns the partition of every turn that was used. A live one has a few records
 * each time. A commit follows every `commitTurns` turns, and the producer is full for a while after every `fullTurns`.
 */
async function turnsOf(backlogs: (number | 'live')[], commitTurns = 10, fullTurns = Infinity) {
  const order: number[] = [];
  const turns = new Turns({ defer: setImmediate, nowMs: () => TURN_MS * order.length } as any, 4096);
  let behind = backlogs.filter((backlog) => backlog !== 'live').length;
  let draining;
  const writers = backlogs.map(() => ({
    dirty: false,
    get full() {
      return draining !== undefined;
    },
  }));
  const drain = async () => {
    for (let wait = 0; wait < 2 * backlogs.length; wait++) await new Promise(setImmediate);
    draining = undefined;
  };
  const work = async (partition: number, lag: number) => {
    await turns.take(lag, writers[partition]);
    while (draining) await draining.then(() => turns.take(lag, writers[partition]));
    writers[partition].dirty = true;
    if (order.push(partition) % commitTurns === 0) for (const writer of writers) writer.dirty = false;
    if (order.length % fullTurns === 0) draining = drain();
  };
  const follow = async (partition: number) => {
    while (behind > 0) await work(partition, 10);
  };
  const catchUp = async (partition: number, backlog: number) => {
    for (let lag = backlog; lag > 0; lag -= TURN_RECORDS) await work(partition, lag);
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
  for (const partition of [0, 1, 2]) expect(order.length - order.lastIndexOf(partition)).toBeLessThan(20);
});

test('every backlog gets a first turn at once', async () => {
  expect((await turnsOf([9e6, 5e5, 7e5])).slice(0, 3)).toEqual([0, 1, 2]);
});

test.for([Infinity, 3])('a transaction holds few backlogs (full after %d turns)', async (fullTurns) => {
  const order = await turnsOf([5e6, 6e6, 7e6, 8e6, 9e6, 1e7], 10, fullTurns);
  const sizes = Array.from(
    { length: order.length / 10 },
    (_, at) => new Set(order.slice(10 * at, 10 * at + 10)).size,
  );
  expect(sizes.reduce((sum, size) => sum + size) / sizes.length).toBeLessThan(1.5);
});

test.for([Infinity, 1])('a live partition never gives way (full after %d turns)', async (fullTurns) => {
  expect(longestWait(await turnsOf([5_000_000, 1_000_000, 'live'], 10, fullTurns), 2)).toBeLessThanOrEqual(3);
});

test.for([
  [10, Infinity],
  [Infinity, Infinity],
  [10, 3],
])(
  'a small backlog is not starved (a commit after %d turns, full after %d)',
  async ([commitTurns, fullTurns]) => {
    const order = await turnsOf([20_000_000, 500_000], commitTurns, fullTurns);
    expect(longestWait(order, 1)).toBeLessThanOrEqual(105);
  },
);
