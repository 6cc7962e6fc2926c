import { expect, it } from 'vitest';
import { parseConfig } from '../config';
import { workspace } from '../test-support/cli';
import { draftConfig } from './draft';

function draft(...rows: Record<string, string>[]) {
  return draftConfig('a.csv', { columns: Object.keys(rows[0]), rows }, false);
}

it('drafts a configuration that replay can use as it is', async () => {
  const { run, records } = workspace({
    'a.jsonl': '{"ticker":"A","data":{"trade_id":7,"px":"1.5","size":2,"time":"2024-01-02T03:04:05Z"}}\n',
  });
  expect(await run('init a.jsonl --out c.yaml')).toMatchObject({ status: 0, stderr: '' });
  expect((await run('replay a.jsonl -c c.yaml --out .')).status).toBe(0);
  expect(records('clean.jsonl')).toMatchObject([
    { symbol: 'A', event_id: '7', price: 1.5, qty: 2, event_time_us: 1704164645e6 },
  ]);
  expect(await run('init a.jsonl --out c.yaml')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('exists already'),
  });
});

it('numbers the columns of a file with no header', async () => {
  const { stdout } = await workspace({ 'a.csv': '1700000000,5,5\n1700000001,6,1\n' }).run('init a.csv');
  expect((await parseConfig(stdout)).input.columns).toEqual(['column1', 'column2', 'column3']);
});

it('marks a unit, a symbol and spellings, and sets none of them', async () => {
  const text = draft({ ts: '1700000000123', side: '1', price: '1', qty: '1' });
  expect(text).toMatch(/# timeUnit: ms # TODO.*2023-11-14T22:13:20.123Z/);
  expect(text).toMatch(/# constants: .*TODO/);
  expect(text).toMatch(/# +side: \{ "1": UNKNOWN \} # TODO/);
  const { input } = await parseConfig(text);
  expect([input.timeUnit, input.constants, input.values]).toEqual([undefined, {}, {}]);
});

it('joins a date and a time, and asks for their zone', async () => {
  const text = draft({ Date: '2024-01-02', Time: '09:30:00' });
  expect(text).toMatch(/# timeZone: .*TODO/);
  expect((await parseConfig(text)).input.fields).toEqual({ event_time: ['Date', 'Time'] });
});

it('does not take a column that repeats for an id', async () => {
  const text = draft(...Array.from({ length: 10 }, () => ({ symbol: 'A', id: '5' })));
  expect((await parseConfig(text)).input.fields).toEqual({ symbol: ['symbol'] });
});

it("keeps the file's text from becoming settings", async () => {
  const config = await parseConfig(draft({ '${price}': 'x\napp: other', 'y\nworkers: 9': '1' }));
  expect(config).toMatchObject({ app: 'ticksieve', workers: 1, input: { fields: { price: ['${price}'] } } });
});
