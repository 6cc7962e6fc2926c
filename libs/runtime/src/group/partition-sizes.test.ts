import { expect, test } from 'vitest';
import { Scope } from '../flow/scope';
import { partitionSizes } from './partition-sizes';

/** The second partition's leader gives this answer. Any wait ends after a moment. */
function sizesWith(answer: () => Promise<object>) {
  const after = (_: number, callback: () => void) => {
    const timer = setTimeout(callback, 20);
    return () => clearTimeout(timer);
  };
  const bounds = async (_: string, partition: number) =>
    partition === 1 ? answer() : { start: 10, end: 15 };
  return partitionSizes(new Scope({ after } as any), { bounds } as any, { topic: 't', partitions: 2 } as any);
}

test('a size counts the records that retention has left', async () => {
  expect(await sizesWith(async () => ({ start: 0, end: 70 }))).toEqual([5, 70]);
});

test('a broker that fails or is silent leaves the sizes unknown, and does not hold up the group', async () => {
  expect(await sizesWith(() => Promise.reject(new Error('no leader')))).toEqual([]);
  expect(await sizesWith(() => new Promise(() => undefined))).toEqual([]);
});
