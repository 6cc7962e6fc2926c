import { expect, test } from 'vitest';
import { Arena } from './arena';

const MB = 1 << 20;
const RUN_CELLS = 1024;

test('a large arena is never copied while its budget rises as far as it was told', () => {
  const arena = new Arena(4 * MB, 12 * MB);
  const first = arena.allocate(RUN_CELLS);
  arena.cells[first + RUN_CELLS - 1] = 7;
  while (arena.usedBytes < MB) arena.allocate(RUN_CELLS);
  const { cells } = arena;
  arena.budgetBytes = 12 * MB;
  while (arena.usedBytes < 12 * MB) arena.allocate(RUN_CELLS);
  expect(arena.cells === cells).toBe(true);
  expect(cells[first + RUN_CELLS - 1]).toBe(7);
});
