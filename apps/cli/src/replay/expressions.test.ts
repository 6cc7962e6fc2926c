import { expect, test } from 'vitest';
import { parseConfig } from '../config';
import { workspace } from '../test-support/cli';

const CSV = 'symbol;event_time_s;px;qty;type;cond\nA;1700000000;1497,5;2;match;1,2\n';
const JSONL = '{"symbol":"A","event_time_s":1700000000,"px":1,"qty":2,"type":"open","data":[]}\n';

async function replay(input: string, files: string) {
  const place = workspace({ 'c.yaml': `input: { ${input} }`, 'a.csv': CSV, 'b.jsonl': JSONL });
  return { ...place, ...(await place.run(`replay ${files} -c c.yaml --out out`)) };
}

test('a decimal comma is read in arithmetic, and a list of items is left alone', async () => {
  const { status, read } = await replay(
    "when: 'has(cond, 2)', fields: { price: { expr: px / 100 } }",
    'a.csv',
  );
  expect(status).toBe(0);
  expect(read('out/clean.jsonl')).toContain('14.975');
});

test.each([
  ['when: typ == 1, fields: { price: px }', 'a.csv', 2, /input.when .*no column "typ". Did you mean "type"/],
  ['when: typ == 1, fields: { price: px }', 'b.jsonl', 1, /Did you mean "type"[^]*input.when.*typ is null/],
  [
    `when: "type == 'match'", fields: { price: px }`,
    'a.csv b.jsonl --merge',
    1,
    /every record of b.jsonl.*input.when/,
  ],
  ['skip: { type: match }, fields: { price: px }', 'a.csv', 1, /every record of a.csv.*input.skip.type/],
  ['fields: { price: dta.*.px }', 'b.jsonl', 1, /every record of b.jsonl.*input.fields.*dta\.\*/],
])('%s on %s is no quiet feed', async (input, files, expected, message) => {
  const { status, stderr } = await replay(input, files);
  expect(stderr).toMatch(message);
  expect(status).toBe(expected);
});

test('messages name the entry of inputs that has the setting, and every when that failed', async () => {
  const { run } = workspace({
    'c.yaml': `input: { fields: { price: px } }
inputs: [{ when: "type == 'match'" }, { when: "typ == 'fill'", fields: { party: who } }]`,
    'b.jsonl': JSONL,
  });
  const { stderr } = await run('replay b.jsonl -c c.yaml --out out');
  expect(stderr).toContain('inputs[1].when names "typ"');
  expect(stderr).toMatch(
    /because inputs\[0\].when, .*match.*, is false, and inputs\[1\].when, .*fill.*, is false/,
  );
  expect(stderr).not.toContain('input.when');
});

test.each([
  ['input:\n  fields:\n    qty: { expr: "ab(q)" }', /c.yaml:3: input.fields.qty.expr .*character 1.*"abs"/],
  ['inputs:\n  - topic: a\n    when: e = 1', /c.yaml:3: inputs\[0\].when .*character 3/],
  ['input:\n  when: ! cancelled', /c.yaml:2: a value that starts with ! needs quotes/],
])('a mistake in %j is shown with its line', async (text, message) => {
  await expect(parseConfig(text, 'c.yaml', {})).rejects.toThrow(message);
});

async function replayRows(config: string, name: string, content: string) {
  const place = workspace({ 'c.yaml': config, [name]: content });
  const result = await place.run(`replay ${name} -c c.yaml --out out`);
  const rows = (file: string) =>
    place
      .read(`out/${file}`)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  return { ...result, rows };
}

test('an expression reads the numbers that a field would', async () => {
  const { rows } = await replayRows(
    "input: { when: 'abs(px) > 5', fields: { price: { expr: px / 2 } } }\noutput: { carry: [price] }",
    'a.csv',
    `symbol,event_time_s,qty,px\n${['"1,234.5"', '$12', '(8)', '"2,000"', '$4', '0x10'].map((px) => `A,1700000000,1,${px}\n`).join('')}`,
  );
  expect(rows('features.jsonl').map(({ price }) => price)).toEqual([617.25, 6, -4, 1000]);
});

test.each([
  [
    'fields: { price: pxx }',
    'a.jsonl',
    'inputs[1].fields.price, or give its value in inputs[1].constants.price',
  ],
  ['fields: { price: px, event_time: event_time_s, side: type }', 'a.jsonl', 'inputs[1].values.side'],
  ['fields: { price: px, event_time: qty }', 'a.jsonl', 'Set inputs[1].timeUnit'],
])('advice names the entry of inputs, with %s', async (entry, name, advice) => {
  const { stderr } = await replayRows(`inputs: [{ when: 'qty == 0' }, { ${entry} }]`, name, JSONL);
  expect(stderr).toContain(advice);
});

test('dedup.key takes an extra field from its column', async () => {
  const content = ['X', 'Y', 'X'].map((ex) => JSONL.replace('"data":[]', `"ex":"${ex}"`)).join('');
  const config = (from: string) =>
    `input: { fields: { price: px }, extra: { venue: { from: ${from}, type: text } } }\ndedup: { key: [price, venue] }`;
  const { rows } = await replayRows(config('ex'), 'a.jsonl', content);
  expect(rows('features.jsonl')).toHaveLength(2);
  await expect(parseConfig(config('{ expr: ex }'))).rejects.toThrow(/dedup.key names venue/);
});

test('since takes the zone that all inputs have', async () => {
  const config = (zone: string) =>
    `inputs: [{ when: a, timeZone: UTC }, { timeZone: ${zone} }]\nfeatures: [{ name: v, fn: volume, since: '09:30' }]`;
  expect((await parseConfig(config('UTC'))).engine.features).toMatchObject([{ since: { timeZone: 'UTC' } }]);
  await expect(parseConfig(config('Asia/Tokyo'))).rejects.toThrow(/needs a time zone/);
});
