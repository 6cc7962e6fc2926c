import fc from 'fast-check';
import { expect, test } from 'vitest';
import { copyBytes, viewOf } from './bytes';

test('a copy moves exactly its bytes, also over itself', () => {
  const bytes = fc.array(fc.nat(255), {
    minLength: 64,
    maxLength: 64,
  });
  fc.assert(
    fc.property(bytes, fc.nat(12), fc.nat(12), fc.nat(40), (source, to, distance, length) => {
      const copied = Uint8Array.from(source);
      copyBytes(viewOf(copied), to + distance, length, viewOf(copied), to);
      expect([...copied]).toEqual([...source].copyWithin(to, to + distance, to + distance + length));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
