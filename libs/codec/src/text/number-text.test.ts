import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TextBuffer } from './text-buffer';

const out = new TextBuffer();

function written(value: number) {
  out.number(Float64Array.of(value), 0);
  return Buffer.from(out.take()).toString();
}

test('numbers are written as String writes them', () => {
  const number = fc.oneof(
    fc.double(),
    fc.maxSafeInteger(),
    fc.tuple(fc.maxSafeInteger(), fc.integer({ min: 1, max: 22 })).map(([n, places]) => n / 10 ** places),
    fc.tuple(fc.integer(), fc.integer({ min: 1, max: 12 })).map(([n, places]) => n / 10 ** places),
    fc.tuple(fc.maxSafeInteger(), fc.integer({ min: 1, max: 70 })).map(([n, bits]) => n / 2 ** bits),
  );
  fc.assert(
    fc.property(number, (value) => written(value) === String(value)),
    { seed: 1, numRuns: 100_000 },
  );
});

test('so are the neighbours of powers of two and ten', () => {
  for (let power = -30; power <= 60; power++) {
    for (const base of [2 ** power, Number(`1e${power}`)]) {
      const bits = new BigInt64Array(Float64Array.of(base).buffer)[0];
      for (let step = -3n; step <= 3n; step++) {
        const value = new Float64Array(BigInt64Array.of(bits + step).buffer)[0];
        expect(written(value)).toBe(String(value));
      }
    }
  }
});

test('so are quotients of every size, and prices', () => {
  for (let n = 1; n < 200_000; n++) {
    for (const value of [(n / 977) * 10 ** ((n % 22) - 7), (n * n) / 10 ** (n % 7), -n / 1e4])
      if (written(value) !== String(value)) expect(written(value)).toBe(String(value));
  }
});
