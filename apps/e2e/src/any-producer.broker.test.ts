import { partitionOf } from '@ticksieve/runtime';
import { crc32 } from 'node:zlib';
import { expect } from 'vitest';
import type { App } from './harness/app';
import { catchUp, cleanIds, idsOf, jsonLines, produce, refusal, test, trades } from './test-support/fixtures';

const PARTITIONS = 4;
const AGREED = trades(0, 12)
  .map(({ symbol }) => symbol)
  .filter(
    (symbol) =>
      partitionOf('murmur2', Buffer.from(symbol), 0, symbol.length, PARTITIONS) ===
      crc32(symbol) % PARTITIONS,
  );
type Trade = ReturnType<typeof trades>[number];

const PRODUCERS = {
  murmur2: (row: Trade) => ({ key: row.symbol }),
  crc32: (row: Trade) => ({ key: row.symbol, partition: crc32(row.symbol) % PARTITIONS }),
  unkeyed: (row: Trade) => ({ partition: Math.floor(Number(row.event_id.slice(1)) / 7) % PARTITIONS }),
  astray: (row: Trade) => ({ partition: (crc32(row.symbol) + 1) % PARTITIONS }),
  mixed: (row: Trade, index: number) => (index % 5 ? PRODUCERS.murmur2(row) : PRODUCERS.crc32(row)),
};

const send = (app: App, producer: keyof typeof PRODUCERS, rows: Trade[]) =>
  produce(
    app,
    rows.map((row, index) => ({ ...PRODUCERS[producer](row, index), value: JSON.stringify(row) })),
  );

async function expectEachOnce(app: App, rows: Trade[]) {
  const [clean, rejected] = await Promise.all([cleanIds(app), app.records('rejected')]);
  expect(rejected).toEqual([]);
  expect(clean).toEqual(idsOf(rows));
}

test('a crc32 backlog is foreseen, followed by publish, and kept when the producers change', async ({
  newApp,
}) => {
  const app = newApp();
  await app.createInput(PARTITIONS);
  await send(app, 'crc32', trades(0, 300));
  expect(await app.command(['check'])).toMatch(/^ok .*300 records.*JSON.*\n.*take crc32/m);
  expect(await catchUp(app)).toMatchObject({ accepted: 300, rejected: 0 });

  await app.command(['publish', app.write('jsonl', jsonLines(trades(300, 400)))]);
  for (const { key, partition } of await app.records('input'))
    expect(partition).toBe(crc32(key!) % PARTITIONS);

  await send(app, 'astray', trades(400, 1400));
  const check = await app.start(['check']).ended;
  expect(check).toMatchObject({ status: 1, stdout: expect.stringMatching(/^problem .*under crc32/m) });
  const advice = await refusal(app);
  expect(advice).toMatch(/under crc32.*Set input\.repartition: true/);
  expect(advice).not.toContain('input.partitioner');
  await app.catchUp({ input: { repartition: true } });
  expect((await cleanIds(app)).length + (await app.records('rejected')).length).toBe(1400);
});

test.for([
  ['crc32', 'crc32'],
  ['mixed', 'repartition'],
] as const)(
  'a %s producer that comes after the start leads every member to %s',
  async ([producer, route], { newApp }) => {
    const app = newApp();
    await app.createInput(PARTITIONS);
    const instances = [app.start(['run'], { workers: 2 }), app.start(['run'])];
    await Promise.all(instances.map((instance) => instance.ready()));
    // Both partitioners agree on these, so they decide nothing, and their ids must outlast the choice.
    const early = trades(0, 600)
      .filter(({ symbol }) => AGREED.includes(symbol))
      .slice(0, 20);
    expect(early).toHaveLength(20);
    await send(app, 'murmur2', early);
    await instances[0].until('the early ticks', () => app.isCaughtUp());
    expect(instances[0].stderr).not.toContain('"route"');

    await send(app, producer, trades(0, 600));
    for (const instance of instances)
      await instance.until('the choice', () => instance.stderr.includes(`"route":"${route}"`));
    await instances[0].until('the ticks', async () => (await app.records('clean')).length >= 600);
    for (const instance of instances) expect(await instance.end('SIGTERM')).toMatchObject({ status: 0 });
    expect(await app.command(['check'])).toMatch(/run will (keep crc32|go on repartitioning)/);
    await app.catchUp();
    await expectEachOnce(app, trades(0, 600));
  },
);

test('an unkeyed backlog is repartitioned, and check foresees the stops of other settings', async ({
  newApp,
}) => {
  const app = newApp();
  await app.createInput(PARTITIONS);
  const rows = trades(0, 800);
  await send(app, 'unkeyed', rows);
  const check = (input: object) => app.start(['check'], { input }).ended;
  const [named, mistyped] = await Promise.all([
    check({ partitioner: 'murmur2' }),
    check({ fields: { price: 'px' } }),
  ]);
  expect(named).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^problem .*input\.repartition: true/m),
  });
  expect(mistyped).toMatchObject({ status: 1, stdout: expect.stringMatching(/^problem .*"px"/m) });

  await produce(app, [{ partition: 1, value: JSON.stringify({ ...rows[0], price: 'dear' }) }]);
  expect(await app.command(['check'])).toMatch(
    /fit neither.*\nnote +1 of them would be rejected as invalid\nnote +partition 1, offset \d+: .*price.*\nok +run will repartition/,
  );
  expect(await catchUp(app)).toMatchObject({ accepted: 800, invalid: 1 });
  expect(await cleanIds(app)).toEqual(idsOf(rows));
});
