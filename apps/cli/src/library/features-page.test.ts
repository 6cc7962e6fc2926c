import { expect, test } from 'vitest';
import { workspace } from '../test-support/cli';

// The worked examples of docs/features.md.

/** Each row is a second past 10:00, an id, a kind, a source, a price, a qty, a bid and an ask. */
async function replay(config: string, rows: string[]) {
  const lines = rows.map((row) => row.replace(/^\d+/, (second) => `A,${1_736_157_600 + Number(second)}`));
  const header = 'symbol,event_time_s,event_id,kind,source,price,qty,bid,ask';
  const { run, records } = workspace({ 'c.yaml': config, 'a.csv': [header, ...lines].join('\n') });
  expect(await run('replay a.csv -c c.yaml --out out --verify')).toMatchObject({ status: 0 });
  return (name = 'features') => records(`out/${name}.jsonl`);
}

test('ewma', async () => {
  const read = await replay('features: [{ name: x, fn: ewma, of: price, halfLife: 10s, window: 5m }]', [
    '0,1,TRADE,,100,1,,',
    '10,2,TRADE,,103,1,,',
  ]);
  expect(read()[1].x).toBeCloseTo(102, 10);
});

test.each([
  ['latest', ['99/101', '98/100', '97/null']],
  ['sides', ['99/101', '98/100', '97/100']],
  ['best', ['99/101', '99/100', '98/100']],
])('quotes.merge: %s', async (merge, expected) => {
  const features = '[{ name: b, fn: expr, expr: bid }, { name: a, fn: expr, expr: ask }]';
  const read = await replay(`{ quotes: { merge: ${merge} }, features: ${features} }`, [
    '0,1,QUOTE,X,,,99,101',
    '1,2,QUOTE,Y,,,98,100',
    '2,3,QUOTE,X,,,97,',
  ]);
  expect(read().map(({ b, a }) => `${b}/${a}`)).toEqual(expected);
});

test('the prevailing quote', async () => {
  const read = await replay(
    'features: [{ name: now, fn: mid }, { name: then, fn: expr, expr: (bid + ask) / 2 }]',
    ['0,1,QUOTE,,,,99,101', '3,2,QUOTE,,,,101,103', '2,3,TRADE,,100,1,,'],
  );
  expect(read().map(({ now, then }) => `${now} ${then}`)).toEqual(['100 100', '102 102', '102 100']);
});

test('bars', async () => {
  const read = await replay('bars: [{ name: m1, every: 1m, grace: 2s }]', [
    '30,1,TRADE,,1,100,,',
    '61,2,TRADE,,1,1,,',
    '63,3,TRADE,,1,1,,',
    '45,4,TRADE,,1,50,,',
    '64,1,CANCEL,,,,,',
  ]);
  expect(read('bars').map(({ volume, revision }) => `${volume} ${revision}`)).toEqual([
    '100 0',
    '150 1',
    '50 2',
    '2 0',
  ]);
});
