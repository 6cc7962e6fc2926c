import { expect } from 'vitest';
import { test } from './test-support/fixtures';

test('preload and publish read the Parquet that replay writes', async ({ newApp }) => {
  const app = newApp({ idle: { every: 'off' } });
  const parquetOf = async (...ids: number[]) => {
    const rows = ids.map((id) => `000001,${id},${1.7e15 + id},10.5,${id}\n`).join('');
    const csv = app.write('csv', `symbol,event_id,event_time_us,price,qty\n${rows}`);
    await app.command(['replay', csv, '--format', 'parquet', '--out', `${csv}.out`]);
    return `${csv}.out/clean.parquet`;
  };
  await app.createInput(1);
  await app.command(['preload', await parquetOf(1, 2)]);
  await app.command(['publish', await parquetOf(2, 3)]);
  await app.catchUp();
  expect(await app.values('clean')).toMatchObject([
    { symbol: '000001', event_id: '3', event_time_us: 1.7e15 + 3, price: 10.5, qty: 3 },
  ]);
  expect(await app.values('features')).toMatchObject([{ count_1s: 3, notional_1s: 63 }]);
});
