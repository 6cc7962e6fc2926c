import type { Dice } from './dice';

const NUMBERS = ['0', '1', '2', '3', '0.5', '100', '101', '-1', '1e18', 'null'];
const TEXTS = ["'D'", "'N'", "'X'", "'7'", "'p0'", "'p1'", "''"];
const WORD_TESTS = ["side == 'BUY'", "side != 'SELL'", "side in ['SELL', 'UNKNOWN']", "kind == 'TRADE'"];
/** `#` stands for a number, `$` for a text and `@` for a condition. */
const FORMS: Record<string, readonly string[]> = {
  '#': [
    ...['+', '-', '*', '/', '%', '??', '||'].map((operator) => `(# ${operator} #)`),
    ...['(- #)', 'abs(#)', 'min(#, #)', 'max(#, #)', 'sqrt(#)', 'ln(#)', 'pow(#, #)', 'floor(#)'],
    ...['(@ ? # : #)', '(@ ? # : null)', '($ * 1)', '@'],
  ],
  '@': [
    ...['<', '<=', '>', '>=', '==', '!='].flatMap((operator) => [`(# ${operator} #)`, `($ ${operator} $)`]),
    ...['(@ && @)', '(@ || @)', '!@', '($ in [$, $])', '(# in [#, #])', 'has($, $)', '($ == #)', '#', '$'],
  ],
  $: ['($ ?? $)', '(@ ? $ : $)'],
};

/** The names that an expression may use. */
export interface Names {
  readonly numbers: readonly string[];
  readonly texts: readonly string[];
}

export const nastyNumber = (dice: Dice, names: Names): string => draw(dice, names, '#', dice.below(4));

export const nastyFilter = (dice: Dice, names: Names): string => draw(dice, names, '@', dice.below(4));

function draw(dice: Dice, names: Names, sort: string, depth: number): string {
  if (depth > 0)
    return dice.pick(FORMS[sort]).replace(/[#$@]/g, (part) => draw(dice, names, part, dice.below(depth)));
  if (sort === '#') return dice.pick(dice.chance(0.75) ? names.numbers : NUMBERS);
  if (sort === '$') return dice.pick(dice.chance(0.65) ? names.texts : TEXTS);
  // These tests split the trades of most streams, while a deep condition often passes all trades or none.
  const tests = [
    dice.pick(WORD_TESTS),
    `${dice.pick(names.numbers)} ${dice.pick(['<', '>='])} ${dice.pick([3, 101])}`,
    `${dice.pick(names.texts)} ${dice.pick(['==', '!='])} ${dice.pick(TEXTS)}`,
  ];
  return `(${dice.pick(tests)})`;
}
