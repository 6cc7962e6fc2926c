import { encodeText, viewOf } from './bytes';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DecimalReader } from './decimal';

const reader = new DecimalReader();

function read(text: string, shift?: number) {
  const into = new Float64Array(1);
  const view = viewOf(encodeText(text));
  const end = view.byteLength;
  const ok =
    shift === undefined
      ? reader.read(view, 0, end, into, 0)
      : reader.readScaled(view, 0, end, shift, into, 0);
  return ok ? into[0] : undefined;
}

test('a decimal gives the same double as Number', () => {
  const decimal = fc.stringMatching(/^[-+]?(\d{1,20}(\.\d{0,20})?|\.\d{1,20})([eE][-+]?\d{1,3})?$/);
  fc.assert(
    fc.property(decimal, (text) => Object.is(read(text), Number(text))),
    { seed: 1, numRuns: 20_000 },
  );
});

test.each([
  '-',
  '.',
  '1e',
  '1e+',
  '0x10',
  'NaN',
  'Infinity',
  '1,5',
  '1 000',
  '1.2.3',
  '1_0',
  '１２',
  '5 USD',
])('%s is not a number', (text) => expect(read(text)).toBeUndefined());

test.each([
  ['1625342241617916999', -3, 1625342241617916],
  ['1625342241.617916999', 6, 1625342241617916],
  ['1.625342241617E12', 3, 1625342241617000],
  ['1625342241.000001', 6, 1625342241000001],
  ['999', -3, 0],
  ['0e999', 0, 0],
])('%s shifted by %i is cut to %i', (text, shift, expected) => expect(read(text, shift)).toBe(expected));
