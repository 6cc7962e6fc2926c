import { expect, it } from 'vitest';
import { workspace } from '../test-support/cli';

const CONFIG =
  'input: { fields: { symbol: s, event_id: data.*.id, event_time_ms: data.*.t, price: data.*.p, qty: data.*.q } }';
const trade = (id: number, p: unknown = 1) => ({ id, t: 1_700_000_000_000 + id, p, q: 1 });
const line = (data: unknown[]) => `${JSON.stringify({ data, s: 'A' })}\n`;
const range = (count: number, from = 0) => Array.from({ length: count }, (_, index) => from + index);

it.each(['--verify-every 1000', '--merge'])(
  'gives each element its verdict, line and place with %s',
  async (option) => {
    const short = line([trade(0), trade(1, 'x'), trade(0)]);
    const long = line(range(9000, 10).map((id) => trade(id, id === 5010 || id === 9009 ? 'x' : 1)));
    const { run, records, read } = workspace({
      'c.yaml': CONFIG,
      'a.jsonl': `${short}\n${line([])}${long}{\n`,
    });
    expect(await run(`replay a.jsonl -c c.yaml --out . ${option}`)).toMatchObject({ status: 0, stderr: '' });
    expect(JSON.parse(read('summary.json'))).toMatchObject({
      read: 9005,
      accepted: 8999,
      duplicate: 1,
      skipped: 1,
    });
    expect(records('rejected.jsonl').map(({ line, index, record }) => [line, index, record])).toEqual([
      [1, 1, short.trim()],
      [4, 5000, long.trim()],
      [4, 8999, ''],
      [5, null, '{'],
    ]);
  },
);

it('names a mistyped list, and suggests a path with *', async () => {
  const { run } = workspace({ 'c.yaml': CONFIG.replaceAll('data', 'date') });
  const { status, stderr } = await run('replay - -c c.yaml --out .', line([trade(1)]));
  expect(status).toBe(1);
  expect(stderr).toContain('Did you mean "data.*.p"?');
});

it('dedup drops single elements, and a record that has none left', async () => {
  const many = range(5000, 10).map((id) => trade(id));
  const { run } = workspace();
  const input = [
    [trade(1), trade(2)],
    [trade(2), trade(3), trade(1), trade(4)],
    [trade(3)],
    [],
    [],
    [...many, trade(1)],
  ];
  const { stdout } = await run('dedup - --key s,data.*.id', input.map(line).join(''));
  expect(stdout).toBe([[trade(1), trade(2)], [trade(3), trade(4)], [], [], many].map(line).join(''));
});
