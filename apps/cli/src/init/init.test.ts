import { expect, it } from 'vitest';
import { workspace } from '../test-support/cli';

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

it('drafts what no command takes until each mark is gone', async () => {
  const { run, read, write } = workspace({ 'a.csv': 'symbol,time,price,qty\nA,2024-01-02 03:04:05,1.5,2\n' });
  expect((await run('init a.csv --out c.yaml')).stderr).toContain('marked !TODO (1)');
  expect(await run('replay a.csv -c c.yaml --out .')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/c\.yaml:\d+: this line is still marked !TODO/),
  });
  write('c.yaml', read('c.yaml').replace('timeZone: !TODO', 'timeZone:'));
  expect((await run('replay a.csv -c c.yaml --out .')).status).toBe(0);
});
