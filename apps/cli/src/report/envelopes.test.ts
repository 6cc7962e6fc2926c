import { Results } from '@ticksieve/engine';
import { expect, it } from 'vitest';
import { Bucket, BUCKET_HEAD } from './contents';
import { Envelopes } from './envelopes';

it('gives each bucket the count, extremes and pause of its records, through a full pool and clocks that step back', () => {
  const envelopes = new Envelopes(50, 1);
  const results = new Results(1);
  const records = Array.from({ length: 50 }, (): number[][] => []);
  let seed = 1;
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  for (let index = 0; index < 200_000; index++) {
    const symbol = Math.floor(50 * random() ** 3);
    const timeUs = (results.asOfUs[0] =
      1e15 + 100 * index - (random() < 0.01 ? Math.floor(1e6 * random()) : 0));
    const value = (results.features[0] = random() < 0.1 ? NaN : random() - 0.5);
    records[symbol].push([timeUs, value]);
    envelopes.add(symbol, results, 0);
  }
  records.forEach((own, symbol) => {
    expect(envelopes.nullsOf(symbol)[0]).toBe(own.filter(([, value]) => Number.isNaN(value)).length);
    own.sort(([one], [other]) => one - other);
    let next = 0;
    const wrong = envelopes.bucketsOf(symbol).filter((bucket) => {
      const inside = own.slice(next, (next += bucket[Bucket.Records]));
      const values = inside.map(([, value]) => value).filter(Number.isFinite);
      return (
        bucket[Bucket.FirstUs] !== inside[0][0] ||
        bucket[Bucket.LastUs] !== inside.at(-1)![0] ||
        bucket[BUCKET_HEAD] !== Math.min(...values) ||
        bucket[BUCKET_HEAD + 1] !== Math.max(...values) ||
        inside.some(([timeUs]) => bucket[Bucket.PauseFromUs] < timeUs && timeUs < bucket[Bucket.PauseToUs])
      );
    });
    expect([wrong, next]).toEqual([[], own.length]);
  });
});
