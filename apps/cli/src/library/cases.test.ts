import { readTick } from '@ticksieve/engine';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../config';
import { readTicks } from '../files/read-ticks';
import { expectBars, expectedOf, expectFeatures, FEATURE_CASES } from '../test-support/cases';
import { openSieve, type Tick } from './index';

test.each(FEATURE_CASES.map((dir) => [basename(dir), dir]))(
  'the library passes the case %s',
  async (_, dir) => {
    const expected = expectedOf(dir);
    const path = join(dir, 'config.yaml');
    const inputs = expected.inputs.map((name: string) => join(dir, name));
    const ticks: Tick[] = [];
    for await (const { batch } of readTicks(inputs, await loadConfig(path), {}))
      for (let row = 0; row < batch.count; row++) ticks.push(readTick(batch, row));

    const sieve = await openSieve(path);
    const { results, events, bars } = sieve.pushMany(ticks);
    const ending = sieve.finish();
    const verdicts = results.map(({ verdict }) => verdict);
    const records = results.flatMap((result) => {
      if (result.verdict !== 'accepted') return [];
      const { symbol, event_id, event_time_us, as_of_us, features, carried } = result;
      return { symbol, event_id, event_time_us, as_of_us, cause: 'tick', ...features, ...carried };
    });
    expect(verdicts.filter((verdict) => !/accepted|duplicate/.test(verdict))).toEqual(expected.rejected);
    expect([...events, ...ending.events]).toHaveLength(expected.events.length);
    expect([...events, ...ending.events]).toEqual(expect.arrayContaining(expected.events));
    expectFeatures(records, expected);
    expectBars([...bars, ...ending.bars], expected);
  },
);
