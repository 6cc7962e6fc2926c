import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, vi } from 'vitest';
import { workspace } from '../test-support/cli';

const HEADER = 'symbol,event_time_ms,event_id,price,qty\n';
const csv = (...rows: string[]) => `${HEADER}${rows.join('\n')}\n`;
const trades = (count: number, row: (index: number) => string) =>
  HEADER + Array.from({ length: count }, (_, index) => `${row(index)}\n`).join('');
const RESULTS = [
  'clean.jsonl',
  'events.jsonl',
  'features.jsonl',
  'rejected.jsonl',
  'report.html',
  'summary.json',
  'types.json',
];
const SMALL_MEMORY = 'dedup: { memory: 1MB }\nstate: { memory: 1MB }\n';

it('reads gzip and standard input in the order given, and keeps a rejected row with its origin', async () => {
  const { run, records, path } = workspace({ 'a.csv.gz': gzipSync(csv('A,1,x,10,1', 'A,2,y,ten,1')) });
  const result = await run('replay a.csv.gz - --out out', csv('A,1,x,10,1', 'A,3,z,11,2'));
  expect(result).toMatchObject({ status: 0, stderr: '' });
  expect(result.stdout).toMatch(/accepted +2\nduplicate +1\n.*invalid +1 +first at a.csv.gz:3: price/s);
  expect(readdirSync(path('out'))).toEqual(RESULTS);
  expect(records('out/clean.jsonl').map((tick) => tick.event_id)).toEqual(['x', 'z']);
  expect(records('out/rejected.jsonl')).toMatchObject([
    { reason: 'invalid', file: 'a.csv.gz', line: 3, record: 'A,2,y,ten,1' },
  ]);
});

it('--merge interleaves by time, and a tick from the future holds nothing back', async () => {
  const { run, records } = workspace({
    'a.csv': trades(3000, (i) => (i === 1500 ? 'A,99999999999999,soon,1,1' : `A,${i * 4000},a${i},1,1`)),
    'b.csv': trades(2000, (i) => (i === 1200 ? 'A,,timeless,1,1' : `A,${i * 6000},b${i},1,1`)),
    'empty.csv': HEADER,
  });
  expect((await run('replay a.csv empty.csv b.csv --merge --out .')).status).toBe(0);
  const clean = records('clean.jsonl');
  const times = clean.map((tick) => tick.event_time_us);
  expect(times).toHaveLength(4998);
  expect(times).toEqual(times.toSorted((a, b) => a - b));
  expect(clean.slice(0, 2).map((tick) => tick.event_id)).toEqual(['a0', 'b0']);
  expect(records('rejected.jsonl').map(({ file, line, record }) => [file, line, record])).toEqual([
    ['a.csv', 1502, 'A,99999999999999,soon,1,1'],
    ['b.csv', 1202, 'A,,timeless,1,1'],
  ]);
});

it('keeps formulas and markup as text in CSV and in the report', async () => {
  const { run, read } = workspace({
    'a.csv': 'symbol,event_time_ms,seq,price,qty\n=<b>x</b>,1,1,-2,1\n=<b>x</b>,2,3,-2,1\n=1,3,4,<i>,1\n',
  });
  expect((await run('replay a.csv --format csv --out .')).status).toBe(0);
  for (const name of ['clean', 'features', 'events', 'rejected']) {
    expect(read(`${name}.csv`)).toContain("'=");
    expect(read(`${name}.csv`)).not.toMatch(/(^|,)"?=/m);
  }
  expect(read('clean.csv')).toContain(',-2.0,');
  expect(read('report.html')).toContain('=\\u003cb>x\\u003c/b>');
  expect(read('report.html')).not.toMatch(/<b>x|<i>/);
});

it('gives the same results when the state does not fit in memory', async () => {
  const id = (i: number) => (i % 10 === 9 ? Math.floor(i / 20) * 10 : i);
  const features = 'features: [{ name: v, fn: volume, window: 1h }]';
  const { run, read, path } = workspace({
    'a.csv': trades(
      80_000,
      (i) => `S${id(i) % 2000},${id(i)},${Math.imul(id(i), 0x9e3779b1)},1,${id(i) % 7}`,
    ),
    'small.yaml': SMALL_MEMORY + features,
    'large.yaml': features,
  });
  await Promise.all(['small', 'large'].map((size) => run(`replay a.csv -c ${size}.yaml --out ${size}`)));
  expect(JSON.parse(read('small/summary.json'))).toMatchObject({ accepted: 72_000, duplicate: 8000 });
  expect(read('small/features.jsonl') === read('large/features.jsonl')).toBe(true);
  expect(readdirSync(path('small'))).toEqual(RESULTS);
});

it('removes its scratch store when it is interrupted', async () => {
  const { start, path } = workspace({ 'c.yaml': SMALL_MEMORY });
  mkdirSync(path('out'));
  const { child, ended } = start('replay - -c c.yaml --out out');
  child.stdin.write(trades(80_000, (i) => `A,${i},${i},1,1`));
  try {
    await vi.waitFor(
      () => expect(readdirSync(path('out'), { recursive: true }).join()).toContain('CURRENT'),
      60_000,
    );
  } finally {
    child.kill('SIGINT');
  }
  expect(await ended).toMatchObject({ signal: 'SIGINT', stderr: '' });
  expect(readdirSync(path('out'))).toEqual([]);
});

it('--verify names the first difference', async () => {
  const { run } = workspace({
    'a.csv': csv('A,1,x,10,1', 'A,2,y,10,1', 'A,3,z,10,1'),
    'c.yaml': 'features: [{ name: calls, fn: custom, module: ./impure.mjs, window: 1m }]',
    'impure.mjs':
      'let calls = 0; export default { empty: [0], add(s) { s[0]++ }, merge(s, t) { s[0] += t[0] }, value: (s) => (s[0] < 2 ? 0 : ++calls) };',
  });
  expect(await run('replay a.csv -c c.yaml --out . --verify')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/difference at a.csv:3: calls is \d+, but recomputing gives/),
  });
});

describe('exit status', () => {
  it('is 1 when every row is invalid', async () => {
    const { run, records } = workspace({ 'a.csv': csv('A,1,x,10,-1') });
    expect(await run('replay a.csv --out .')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('qty is negative'),
    });
    expect(records('rejected.jsonl')).toHaveLength(1);
  });

  it('is 1 when no row is accepted for any other reason, also beside skipped rows', async () => {
    const config = 'input: { skip: { event_id: [hello] } }';
    const rows = ['A,1,hello,10,1', 'A,9000000000000,x,10,1'];
    const { run } = workspace({
      'a.csv': csv(...rows),
      'b.csv': csv(...rows, 'A,2,y,10,1'),
      'c.yaml': config,
    });
    expect(await run('replay a.csv -c c.yaml --out .')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('rejected as future'),
    });
    expect(await run('replay b.csv -c c.yaml --out .')).toMatchObject({ status: 0 });
  });

  it('is 2 for a missing setting, and earlier results stay', async () => {
    const { run, records, path } = workspace({
      'a.csv': csv('A,1,x,10,1'),
      'b.csv': 'symbol,event_time,price,qty\nA,1700000000,1,1\n',
    });
    await run('replay a.csv --out out');
    expect(await run('replay b.csv --out out')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('input.timeUnit'),
    });
    expect(records('out/clean.jsonl')).toHaveLength(1);
    expect(readdirSync(path('out'))).toEqual(RESULTS);
  });

  it('is 2 when a result would replace the input, also through a link', async () => {
    const { run, read, path } = workspace({ 'clean.csv': csv('A,1,x,10,1') });
    symlinkSync(path('clean.csv'), path('link.csv'));
    expect(await run('replay link.csv --format csv --out .')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('both an input and an output'),
    });
    expect(read('clean.csv')).toBe(csv('A,1,x,10,1'));
  });
});
