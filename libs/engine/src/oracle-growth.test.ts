import { TickGenerator } from '@ticksieve/generator';
import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS, TINY_LIMITS } from './index';
import { Dice } from './test-support/dice';
import { everyFunction, PLAIN_SETTINGS } from './test-support/nasty-settings';
import { nastyStream } from './test-support/nasty-stream';
import { FULL_SIZE, Rig } from './test-support/rig';

test.each([
  ['bloom', 0],
  ['cuckoo', 0],
  ['bloom', 100],
] as const)(
  'stored state is bounded by live state (%s, restarting every %i rows)',
  (filter, restartEvery) => {
    const features = [{ windowUs: 200 }, { last: 30 }].flatMap(everyFunction);
    const budget = { dedupBytes: 20_000, windowBytes: 20_000 };
    const rig = new Rig(
      { ...PLAIN_SETTINGS, horizonUs: 200, features },
      { limits: TINY_LIMITS, budget, filter },
    );
    const steady = {
      symbols: 3,
      ids: 'random',
      stepUs: 1,
      jumps: 0,
      outliers: 0,
      newestFirst: false,
      parties: 1e9,
      faults: 0,
    } as const;
    const busy = {
      amendments: 0.2,
      releases: 0.05,
      quotes: 0.2,
      noSeq: 0,
      gaps: 0.2,
      resets: 0,
      copies: 0.1,
    };
    // This one's ids never expire, since its clock stands still.
    rig.feed([{ symbol: 'QUIET', event_id: '1', event_time_us: 1, price: 1, qty: 1 }]);

    const rows = nastyStream(new Dice(3), 24_000, { ...steady, ...busy });
    const sizes: number[] = [];
    for (let at = 0; at < rows.length; at += 100) {
      rig.feedAll(rows.slice(at, at + 100));
      rig.checkpoint();
      if (at % restartEvery === 0) rig.reopen();
      sizes.push(rig.storedBytes);
    }
    const total = (from: number) => sizes.slice(from, from + 80).reduce((sum, size) => sum + size);
    expect(total(160) / total(20)).toBeLessThan(1.3);
    expect(
      rig.feed([{ symbol: 'QUIET', event_id: '1', event_time_us: 1, price: 1, qty: 1 }]).lines,
    ).toMatchObject([{ verdict: 'duplicate' }]);
  },
);

test.each(['bloom', 'cuckoo'] as const)(
  'copies from all of history are found in a small budget (%s)',
  (filter) => {
    const stream = new TickGenerator({
      ticks: 120_000,
      ids: 'random',
      duplicatesFrom: 'history',
      gapShare: 0,
    });
    const budget = { dedupBytes: 1 << 19, windowBytes: 1 << 20 };
    const rig = new Rig(
      { ...DEFAULT_SETTINGS, horizonUs: Infinity, features: [] },
      { ...FULL_SIZE, budget, filter },
    );
    const verdicts = rig.feedAll([...stream], 1024).map(({ verdict }) => verdict);
    expect(verdicts.filter((verdict) => verdict === 'accepted')).toHaveLength(stream.counts.accepted);
    expect(verdicts.filter((verdict) => verdict === 'duplicate')).toHaveLength(stream.counts.duplicate);
    const { recentIdBytes, indexBytes, filterBytes, storedIdBytes } = rig.engine.stats();
    expect(recentIdBytes + indexBytes + filterBytes).toBeLessThan(storedIdBytes / 4);
  },
);
