import { test } from 'vitest';
import type { FeatureSpec } from './index';
import { audit } from './test-support/audit';
import { Dice } from './test-support/dice';
import { nastyLanguage, PARTS, type Part } from './test-support/nasty-language';
import { holdsFor } from './test-support/shrink';
import { auditStages } from './test-support/stages';
import { BUILDS, seeds } from './test-support/trials';

function holds(seed: number, choose: (dice: Dice) => Part[]): void {
  const dice = new Dice(seed);
  const { settings, rows } = nastyLanguage(dice, choose(dice), 200);
  const build = dice.pick([BUILDS['tiny limits'], BUILDS['tiny limits'], BUILDS['full-size pages']]);
  holdsFor(rows, (some) => audit(some, { seed, settings, build }), { seed, ...settings });
}

test.each<[string, Part[]]>([
  ['filters', ['where']],
  ['functions of expressions', ['where', 'of']],
  ['extra fields', ['where', 'of', 'extra']],
  ['prevailing quotes', ['where', 'of', 'prevailing', 'merge']],
  ['merged quotes', ['merge']],
  ['trading days', ['since']],
  ['expressions over features', ['expr', 'extra']],
  ['bars', ['bars']],
])('random %s agree with the oracle, through checkpoints and restores', (name, parts) => {
  for (const seed of seeds(12, 1e6 * name.length)) holds(seed, () => parts);
});

test('so do random mixtures of them', () => {
  for (const seed of seeds(40, 0)) holds(seed, (dice) => PARTS.filter(() => dice.chance(0.7)));
});

test('as such features come and go, those kept are right, and those added are right or null', () => {
  // Which trades can still be amended depends on the longest `last`, so that one stays.
  const anchor: FeatureSpec = { name: 'anchor', fn: 'count', last: 70 };
  for (const seed of seeds(40, 5000)) {
    const dice = new Dice(seed);
    const parts = PARTS.filter((part) => part !== 'expr' && part !== 'bars' && dice.chance(0.7));
    const { settings, rows } = nastyLanguage(dice, parts, 240, { skips: 0 });
    const pool = settings.features.filter(({ fn }) => fn !== 'ratio');
    const stages = Array.from({ length: 4 }, () => [anchor, ...pool.filter(() => dice.chance(0.6))]);
    const build = dice.pick([BUILDS['tiny limits'], BUILDS['full-size pages']]);

    const trial = { settings: { ...settings, features: [anchor, ...pool], alerts: [] }, stages, build };
    const names = stages.map((features) => features.map(({ name }) => name).join(' '));
    holdsFor(rows, (some) => auditStages(some, trial), { seed, ...settings, stages: names });
  }
});
