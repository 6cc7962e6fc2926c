import { expect, test } from 'vitest';
import { MemoryShares } from './memory-shares';

function divided(partitions: number, pastTurns = 16) {
  const shares = new MemoryShares({ dedupBytes: 400 * partitions, windowBytes: 1000 * partitions });
  shares.divide(partitions);
  const holders = Array.from({ length: partitions }, () => ({}));
  const claim = (partition: number, bytes: number) => shares.claim(holders[partition], bytes).windowBytes;
  for (let turn = 0; turn < pastTurns * partitions; turn++) claim(turn % partitions, 0);
  return { shares, holders, claim };
}

test('a partition that has not started keeps its whole share', () => {
  const { shares, holders } = divided(3);
  expect(shares.claim(holders[0], 5000)).toEqual({ dedupBytes: 400, windowBytes: 1000 });
});

test('partitions that all need much get even shares, though one reads its backlog first', () => {
  const { holders, claim } = divided(4, 2);
  const budgets = new Set();
  for (let turn = 0; turn < 200; turn++) budgets.add(claim(Math.floor(turn / 8) % holders.length, 5000));
  expect([...budgets]).toEqual([1000]);
});

test('a busy partition takes what the quiet ones have never needed, and they keep half a share', () => {
  const { claim } = divided(3);
  claim(1, 10);
  claim(2, 700);
  expect(claim(0, 5000)).toBe(1800);
  expect([claim(1, 5000), claim(2, 5000), claim(0, 0)]).toEqual([500, 700, 1800]);
});

test('no partition gets more than three shares', () => {
  const { holders, claim } = divided(20);
  holders.forEach((_, partition) => claim(partition, 0));
  expect(claim(0, 1e9)).toBe(3000);
});

test('memory is free again once its partition has gone, or the partitions are divided anew', () => {
  const { shares, holders, claim } = divided(2);
  claim(1, 0);
  claim(0, 5000);
  expect(claim(1, 5000)).toBe(500);
  shares.release(holders[0]);
  expect(claim(1, 5000)).toBe(1000);
  shares.divide(4);
  expect(claim(1, 5000)).toBe(500);
});

test.each([1, 2, 5, 12])('%i partitions that grow in any order stay within the whole', (partitions) => {
  const { claim } = divided(partitions);
  const used = new Array(partitions).fill(0);
  for (let step = 0, seed = partitions; step < 2000; step++) {
    seed = (seed * 48_271) % 2_147_483_647;
    const partition = Math.floor(partitions * (seed / 2_147_483_647) ** 3);
    const budget = claim(partition, used[partition] + 40);
    expect(budget).toBeGreaterThanOrEqual(used[partition]);
    used[partition] = Math.min(used[partition] + 40, budget);
    expect(used.reduce((sum, bytes) => sum + bytes)).toBeLessThanOrEqual(1000 * partitions);
  }
  expect(used.reduce((sum, bytes) => sum + bytes)).toBe(1000 * partitions);
});
