import { test } from 'vitest';
import { audit } from './test-support/audit';
import { Dice } from './test-support/dice';
import { nastyLanguage, PARTS, READY, type Part } from './test-support/nasty-language';
import { holdsFor } from './test-support/shrink';
import { BUILDS, seeds } from './test-support/trials';

function holds(seed: number, choose: (dice: Dice) => Part[]): void {
  const dice = new Dice(seed);
  const { settings, rows } = nastyLanguage(
    dice,
    choose(dice).filter((part) => READY.includes(part)),
    200,
  );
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
