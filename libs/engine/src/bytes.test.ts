import fc from 'fast-check';
import { expect, test } from 'vitest';
import { copyBytes, viewOf } from './bytes';

test('a copy moves exactly its bytes, also over itself', () => {
  // The three constants often spell a double that is a NaN, quiet or signalling.
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(0x7f, 0xff, 0xf0));
  const bytes = fc.array(byte, { minLength: 96, maxLength: 96 });
  fc.assert(
    fc.property(bytes, fc.nat(12), fc.nat(12), fc.nat(72), (source, to, distance, length) => {
      const copied = Uint8Array.from(source);
      copyBytes(viewOf(copied), to + distance, length, viewOf(copied), to);
      expect([...copied]).toEqual([...source].copyWithin(to, to + distance, to + distance + length));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
