import { expect, test } from 'vitest';
import { BlankTable, recycleTable } from './blank-table';

test.each([4096, 12 << 20])(
  'a reused table of %i bytes is empty, however much was cleared ahead',
  (bytes) => {
    for (const left of [bytes, bytes / 2 + 1, 0]) {
      const used = new Int32Array(bytes / 4).fill(7);
      recycleTable(used);
      const blank = new BlankTable(bytes);
      blank.clearAllBut(left);
      expect(blank.take() === used).toBe(true);
      expect(used.includes(7)).toBe(false);
    }
  },
);
