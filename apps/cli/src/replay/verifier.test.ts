import type { Results } from '@ticksieve/engine';
import { expect, test } from 'vitest';
import { loadConfig } from '../config';
import { readTicks } from '../files/read-ticks';
import { workspace } from '../test-support/cli';
import { sieveFiles } from './sieve-files';
import { Verifier } from './verifier';

const FILES = {
  'a.csv': `symbol,event_id,event_time_ms,seq,price,qty,bid,ask,venue
A,1,1000,1,10,1,9,11,N
A,2,70000,2,12,2,,,
A,3,2000,3,8,4,,,D
`,
  'c.yaml': `
input: { extra: { venue: { type: text } } }
features:
  - { name: lit, fn: sum, of: qty, where: "venue != 'D'", window: 5m }
  - { name: whole, fn: expr, expr: floor(lit) }
bars: [{ name: m1, every: 1m }]
output: { carry: [source, seq, kind, side, price, qty, bid, bid_qty, party, venue] }
`,
};

type Damage = (results: Results) => unknown;

/** Verifies results that have been damaged on their way from the engine. */
async function verify(inBatch?: Damage, atEnd?: Damage) {
  const { path } = workspace(FILES);
  const config = await loadConfig(path('c.yaml'));
  const verifier = new Verifier(config, 1);
  await sieveFiles(readTicks([path('a.csv')], config, {}), config, path('.'), {
    async batch(input, results, nowUs) {
      inBatch?.(results);
      verifier.batch(input, results, nowUs);
    },
    async ending(results) {
      atEnd?.(results);
      verifier.ending(results);
    },
  });
  return verifier.conclude();
}

test('sound results are verified', async () => {
  expect(await verify()).toContain('the bars or 3 recomputed features records');
});

test.each<[string, Damage?, Damage?]>([
  ['a.csv:4: lit is 7, but recomputing gives 3', ({ features }) => (features[4] = 7)],
  ['a.csv:2: whole is 0, but recomputing gives 1', ({ features }) => (features[1] = 0)],
  ['a.csv:2: the carried bid is 5, but recomputing gives 9', ({ quote }) => (quote.bid[0] = 5)],
  ['the bar m1 of A from 0: count is 1, but recomputing gives 2', ({ bars }) => bars.pop()],
  [
    'end of the input: the bar m1 of A from 60000000: it was not written',
    undefined,
    ({ bars }) => bars.pop(),
  ],
])('a difference is found: %s', async (difference, inBatch, atEnd) => {
  await expect(verify(inBatch, atEnd)).rejects.toThrow(difference);
});
