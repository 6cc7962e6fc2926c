import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { CLI, workspace } from '../test-support/cli';

const ROWS = 60_000;
const row = (i: number) => `S${i % 7},${i * 10},${i},${i % 1000 === 999 ? 'none' : i / 8},1,v${i}\n`;
const TICKS = `symbol,event_time_ms,event_id,price,qty,venue\n${Array.from({ length: ROWS }, (_, i) => row(i)).join('')}`;

it('writes every kind of record of a large job, in order', async () => {
  const { run, records } = workspace({
    'a.csv': TICKS,
    'c.yaml': `
      input: { extra: { venue: { from: venue, type: text } } }
      features: [{ name: top, fn: high, window: 1m }]
      output: { carry: [venue] }
      bars: [{ name: minute, every: 1m }]`,
  });
  expect(await run('replay a.csv -c c.yaml --out .')).toMatchObject({ status: 0, stderr: '' });
  const accepted = Array.from({ length: ROWS }, (_, i) => i).filter((i) => i % 1000 !== 999);
  const expected = accepted.map((i) => `${i} v${i} ${i / 8}`).join();
  const shown = (name: string, price: string) =>
    records(name).map((each) => `${each.event_id} ${each.venue} ${each[price]}`);
  expect(shown('clean.jsonl', 'price').join()).toBe(expected);
  expect(shown('features.jsonl', 'top').join()).toBe(expected);
  expect(records('rejected.jsonl').map(({ line }) => line)).toEqual(
    Array.from({ length: ROWS / 1000 }, (_, i) => 1000 * i + 1001),
  );
  expect(records('bars.jsonl').reduce((sum, { count }) => sum + count, 0)).toBe(accepted.length);
});

it.each([
  ['small', 2000],
  ['large', TICKS.length],
])('ends a %s job with one line and no files when a write fails', (_size, characters) => {
  const { dir, path } = workspace({ 'a.csv': TICKS.slice(0, characters) });
  const command = [
    '-c',
    'ulimit -f 8; exec "$@"',
    'sh',
    process.execPath,
    CLI,
    'replay',
    'a.csv',
    '--out',
    'out',
  ];
  expect(spawnSync('sh', command, { cwd: dir, encoding: 'utf8', timeout: 60_000 })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^ticksieve: cannot write the results: EFBIG.*\n$/),
  });
  expect(readdirSync(path('out'))).toEqual([]);
});

it('ends a large job whose input turns out to be unreadable', async () => {
  const { run, path } = workspace({ 'a.csv': TICKS + 'x'.repeat(2 ** 21) });
  expect(await run('replay a.csv --out out')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('longer than 1 MiB'),
  });
  expect(readdirSync(path('out'))).toEqual([]);
});
