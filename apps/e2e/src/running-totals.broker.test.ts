import { withAdmin } from '@ticksieve/testkit';
import { expect } from 'vitest';
import { test } from './test-support/fixtures';

const SETTINGS = {
  input: { fields: { total_qty: 'volume' }, extra: { venue: { from: 'ex', type: 'text' } } },
  idle: { every: 'off' },
};

test('totals and extra fields go through preload, publish, a kill and a rebuild from the clean topic', async ({
  newApp,
}) => {
  const app = newApp(SETTINGS);
  const file = (...ids: number[]) =>
    app.write(
      'csv',
      `symbol,event_id,event_time_ms,price,volume,ex\n${ids.map((id) => `A,${id},${1.7e12 + id},10,${100 + id * id},v${id}\n`).join('')}`,
    );
  await app.createInput(1);
  await app.command(['preload', file(0, 1)]);
  await app.command(['publish', file(1, 2, 3)]);
  const running = app.start(['run']);
  await running.until('the commit', () => app.isCaughtUp());
  await running.end('SIGKILL');
  await withAdmin(app.addresses.brokers, (admin) => admin.deleteTopics({ topics: [app.topics.input] }));
  await app.createInput(1);
  await app.command(['reset', '--keep-state', '--yes']);

  const changes = { input: { extra: { cost: { from: 'price', type: 'number' }, ...SETTINGS.input.extra } } };
  await app.command(['publish', file(2, 3, 4)], changes);
  await app.catchUp(changes);
  expect(await app.values('clean')).toMatchObject([
    { qty: 3, venue: 'v2' },
    { qty: 5, venue: 'v3' },
    { qty: 7, venue: 'v4', cost: 10 },
  ]);
  expect(await app.records('rejected')).toEqual([]);
});
