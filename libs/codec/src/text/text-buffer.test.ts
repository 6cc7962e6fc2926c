import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TextBuffer } from './text-buffer';

test('an integer that a double would round is written with every digit', () => {
  const text = new TextBuffer();
  fc.assert(
    fc.property(fc.bigInt(2n ** 53n, 2n ** 64n - 1n), (value) => {
      text.wideInteger(Number(value >> 32n) | 0, Number(BigInt.asIntN(32, value)));
      expect(Buffer.from(text.take()).toString()).toBe(String(value));
    }),
    { numRuns: 1000, examples: [[2n ** 53n], [2n ** 63n], [2n ** 64n - 1n]] },
  );
});
