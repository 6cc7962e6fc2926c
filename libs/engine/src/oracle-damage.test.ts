import { expect, test } from 'vitest';
import { SieveError } from './index';
import { Dice } from './test-support/dice';
import { nastySettings } from './test-support/nasty-settings';
import { nastyStream } from './test-support/nasty-stream';
import { NOW_US, Rig, TINY, type Pages } from './test-support/rig';
import { seeds } from './test-support/trials';

const DAMAGE: Record<string, (bytes: Uint8Array, dice: Dice, pages: Pages) => Uint8Array | undefined> = {
  lost: () => undefined,
  'cut short': (bytes, dice) => bytes.slice(0, dice.below(bytes.length)),
  'a flipped bit': (bytes, dice) => {
    const at = dice.below(bytes.length);
    return bytes.with(at, bytes[at] ^ (1 << dice.below(8)));
  },
  'a run of one byte': (bytes, dice) => {
    const at = dice.below(bytes.length);
    return bytes.slice().fill(dice.pick([0, 0x7f, 0xff]), at, at + 8);
  },
  "another page's bytes": (_, dice, pages) => dice.pick([...pages.values()]).bytes,
};

// Checksums around the pages catch such damage first. This is the defence behind them.
test('a damaged page gives a coded error or a result, never a crash or a hang', () => {
  const faults: string[] = [];
  let refusals = 0;
  for (const seed of seeds(25, 0)) {
    const dice = new Dice(seed);
    const rig = new Rig(nastySettings(dice), { ...TINY, filter: dice.pick(['bloom', 'cuckoo']) });
    const rows = nastyStream(dice, 160);
    rig.feedAll(rows.slice(0, 120));
    rig.checkpoint();
    const sound = rig.pages;
    const keys = [...sound.keys()];

    for (let round = 0; round < 25; round++) {
      const letter = dice.pick([...new Set(keys.map((key) => key[0]))]);
      const key = dice.pick(keys.filter((each) => each[0] === letter));
      const [name, damage] = dice.pick(Object.entries(DAMAGE));
      const bytes = damage(sound.get(key)!.bytes, dice, sound);
      rig.pages = new Map(sound);
      if (bytes) rig.pages.set(key, { ...sound.get(key)!, bytes });
      else rig.pages.delete(key);
      try {
        rig.reopen();
        rig.feedAll(rows.slice(60));
        rig.sweep(NOW_US + 500, 10);
        rig.finish();
        rig.checkpoint();
      } catch (error) {
        if (error instanceof SieveError && error.code.startsWith('state_')) refusals++;
        else
          faults.push(
            `seed ${seed}, page ${key}, ${name}: ${(error as Error).stack!.split('\n', 3).join('')}`,
          );
      }
    }
  }
  expect(faults).toEqual([]);
  expect(refusals).toBeGreaterThan(100);
});

// The runtime notices a lost root, by the number of symbols in its own record of the checkpoint.
test('the loss of any other page is refused, or changes no result', () => {
  for (const seed of seeds(4, 0)) {
    const dice = new Dice(seed);
    const rig = new Rig(nastySettings(dice), TINY);
    const rows = nastyStream(dice, 120);
    rig.feedAll(rows.slice(0, 80));
    rig.checkpoint();
    const sound = rig.pages;
    const without = (key) => {
      rig.pages = new Map([...sound].filter(([each]) => each !== key));
      rig.reopen();
      return rig.feedAll(rows.slice(40));
    };
    const expected = without('nothing');
    for (const key of [...sound.keys()].filter((each) => each !== 'root')) {
      try {
        expect(without(key), `seed ${seed}, page ${key}`).toEqual(expected);
      } catch (error) {
        if (!(error instanceof SieveError && error.remedy === 'rebuild')) throw error;
      }
    }
  }
});
