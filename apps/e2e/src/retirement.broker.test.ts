import { uniqueName } from '@ticksieve/testkit';
import { expect } from 'vitest';
import { catchUp, JSON_ONLY, produceJson, test } from './test-support/fixtures';

test('a silent symbol retires, unless its tick is waiting, and stays retired without its disk', async ({
  newApp,
}) => {
  const app = newApp({
    ...JSON_ONLY,
    topics: { latest: uniqueName('latest') },
    dedup: { horizon: '1s' },
    features: [{ name: 'volume', fn: 'volume', last: 5 }],
    alerts: [{ name: 'busy', feature: 'volume', above: 1 }],
  });
  const trade = (symbol, event_id, event_time_us) => ({ symbol, event_id, event_time_us, price: 1, qty: 2 });
  await app.createInput(1);
  await produceJson(app, [trade('A', 'a', 100), trade('B', 'b', 100)]);
  await app.catchUp();
  await produceJson(app, [trade('B', 'late', 99)]);
  await new Promise((resolve) => setTimeout(resolve, 1000));

  const running = app.start(['run'], { state: { retire: '1s' } });
  const tombstones = async () =>
    (await app.records('latest')).filter(({ value }) => value === null).map(({ key }) => String(key));
  await running.until('two tombstones', async () => (await tombstones()).length === 2);
  await running.end('SIGTERM');
  expect(await tombstones()).toEqual(['A', 'B']);
  expect(await app.records('clean')).toHaveLength(3);
  expect((await app.values('events')).slice(2)).toMatchObject([
    { type: 'alert_cleared', symbol: 'A' },
    { type: 'alert_cleared', symbol: 'B' },
  ]);

  await app.wipeState();
  await produceJson(app, [trade('A', 'a', 100), trade('A', 'a', 101)]);
  expect(await catchUp(app)).toMatchObject({ accepted: 1, duplicate: 0, rejected: 1 });
  expect(await app.values('rejected')).toMatchObject([{ reason: 'too_old' }]);
  expect((await app.values('features')).at(-1)).toMatchObject({ symbol: 'A', volume: 2 });
});
