import { expect, it } from 'vitest';
import { parseConfig } from '../config';
import { readPostedTick } from '../http/posted-tick';
import { openSieve } from '../library';
import { workspace } from '../test-support/cli';

const CONFIG = 'input: { extra: { venue: { from: ex, type: text }, fee: { type: number } } }\n';
const HEADER = 'symbol,event_time_us,event_id,price,qty,ex,fee\n';

it('writes extra fields to the clean file, and takes them for no content', async () => {
  const { run, records, read } = workspace({
    'c.yaml': CONFIG,
    'a.csv': `${HEADER}A,1,x,10,1,N,0.5\nA,1,x,10,1,D,7\nA,3,z,10,1,N,free\nA,4,w,10,1,${'v'.repeat(257)},\n`,
    'b.csv': `${HEADER}A,2,y,10,1,"=a,b",\n`,
  });
  const replay = (options) => run(`replay a.csv b.csv --config c.yaml --verify ${options}`);
  const results = await Promise.all([replay('--out out --merge'), replay('--out csv --format csv')]);
  expect(results).toMatchObject([{ status: 0 }, { status: 0 }]);
  expect(records('out/clean.jsonl').map(({ venue, fee }) => [venue, fee])).toEqual([
    ['N', 0.5],
    ['=a,b', undefined],
  ]);
  expect(read('csv/clean.csv')).toMatch(/,party,venue,fee\n.*,N,0.5\n.*,"'=a,b",\n$/);
  expect(records('out/rejected.jsonl').map(({ detail }) => detail)).toEqual([
    'fee is not a number: "free"',
    expect.stringMatching(/^venue is longer than 256 bytes/),
  ]);
});

it('takes an extra field from each element of a list, and from an expression', async () => {
  const { run, records } = workspace({
    'c.yaml': `input:
      fields: { price: d.*.p, total_qty: { expr: "col('d.*.v') / 10" } }
      extra: { venue: { from: d.*.x, type: text }, bps: { from: { expr: fee * 1e4 }, type: number } }`,
    'a.jsonl': '{"symbol":"A","event_time_us":1,"fee":0.5,"d":[{"p":1,"v":10,"x":"N"},{"p":2,"v":40}]}\n',
  });
  expect(await run('replay a.jsonl --config c.yaml --out out --verify')).toMatchObject({
    status: 0,
    stderr: '',
  });
  expect(records('out/clean.jsonl').map(({ qty, venue, bps }) => [qty, venue, bps])).toEqual([
    [0, 'N', 5000],
    [3, undefined, 5000],
  ]);
});

it('reads a column named total_qty only where a trade has no qty', async () => {
  const { run, records } = workspace({
    'both.csv': 'symbol,event_time_us,price,qty,total_qty\nA,1,10,3,100\nA,2,10,5,n/a\n',
    'total.csv': 'symbol,event_time_us,price,total_qty\nB,1,10,100\nB,2,10,104\n',
  });
  expect(await run('replay both.csv total.csv --out out --verify')).toMatchObject({ status: 0 });
  expect(records('out/clean.jsonl').map(({ qty }) => qty)).toEqual([3, 5, 0, 4]);
});

it.each([
  ['input: { extra: { Price: { type: text } } }', /Price has a name that is reserved/],
  ['input: { extra: { "a.b": { type: text } } }', /Use a letter/],
  ['input: { extra: { fee: { type: text }, Fee: { type: text } } }', /both fee and Fee/],
  [
    'inputs: [{ topic: a, extra: { fee: { type: text } } }, { topic: b, extra: { fee: { type: number } } }]',
    /text in one input/,
  ],
  [
    `input: { extra: { ${Array.from({ length: 33 }, (_, n) => `f${n}: { type: text }`).join()} } }`,
    /may have 32/,
  ],
])('refuses extra fields that cannot work (%#)', async (text, message) => {
  await expect(parseConfig(text)).rejects.toThrow(message);
});

it('takes extra fields by their own names, over HTTP and in the library', async () => {
  const tick = { symbol: 'A', event_time_us: 1, price: 1, total_qty: 9, venue: 'N', fee: 0.5 };
  const body = new TextEncoder().encode(JSON.stringify(tick)).buffer;
  expect(await readPostedTick(body, await parseConfig(CONFIG))).toMatchObject(tick);
  const sieve = await openSieve<{ fee?: unknown }>({ input: { extra: { fee: { type: 'number' } } } });
  expect(sieve.pushMany([tick, { ...tick, fee: '1' }, { ...tick, fee: 2e18 }]).results).toMatchObject([
    { verdict: 'accepted' },
    { detail: "fee is not a finite number: '1'" },
    { detail: 'fee is beyond 1e18 in magnitude: 2000000000000000000' },
  ]);
});
