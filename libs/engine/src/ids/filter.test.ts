import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { finish } from '../hash';
import { BloomFilter } from './bloom-filter';
import { CuckooFilter } from './cuckoo-filter';

const hashes = (id) => [finish(id), finish(id ^ 0x5bd1e995) ^ id] as const;

function filled(Kind, ids, bitsPerId, capacity = ids) {
  const filter = Kind.sizedFor(capacity, bitsPerId);
  for (let id = 0; id < ids; id++) filter.add(...hashes(id));
  return filter;
}

function shareHeld(filter, from, count) {
  let held = 0;
  for (let id = from; id < from + count; id++) if (filter.mayHold(...hashes(id))) held++;
  return held / count;
}

describe.each([BloomFilter, CuckooFilter])('$name', (Kind) => {
  test.each([
    [12, 0.01],
    [17, 0.001],
  ])('at %d bits an id it says maybe to under %d of the others', (bits, share) => {
    const filter = filled(Kind, 30_000, bits);
    expect(shareHeld(filter, 0, 30_000)).toBe(1);
    expect(shareHeld(filter, 30_000, 100_000)).toBeLessThan(share);
    expect((8 * filter.bytes) / 30_000).toBeLessThan(bits + 0.2);
  });

  test.each([0, 4, 16])(
    'at %d bits an id, sifting many ids gives the answers that each gets alone',
    (bits) => {
      const filter = filled(Kind, 1000, bits);
      const ids = Array.from({ length: 256 }, (_, at) => hashes(900 + at));
      const [firsts, seconds] = [0, 1].map((part) => Int32Array.from(ids, (id) => id[part]));
      const maybe = new Int32Array(256);
      expect([...maybe.subarray(0, filter.sift(firsts, seconds, 256, maybe))]).toEqual(
        [...ids.keys()].filter((at) => filter.mayHold(...ids[at])),
      );
    },
  );

  test('filled to ten times its size, stored, and shrunk to nothing, it loses no id', () => {
    const filter = new Kind(filled(Kind, 2000, 16, 200).words.slice());
    expect(filter.sound).toBe(true);
    for (; filter.bytes > 0; filter.shrink()) expect(shareHeld(filter, 0, 2000)).toBe(1);
    expect(shareHeld(filter, 0, 2000)).toBe(1);
  });

  test('a removal never takes another id with it', () => {
    fc.assert(
      fc.property(fc.array(fc.tuple(fc.boolean(), fc.nat(60)), { maxLength: 300, size: 'max' }), (steps) => {
        const filter = Kind.sizedFor(8, 4);
        const held = [];
        for (const [adding, id] of steps) {
          if (adding) filter.add(...hashes(held[held.push(id) - 1]));
          else if (held.includes(id)) filter.remove(...hashes(held.splice(held.indexOf(id), 1)[0]));
        }
        expect(held.filter((id) => !filter.mayHold(...hashes(id)))).toEqual([]);
      }),
      { seed: 1, numRuns: 100 },
    );
  });
});

test('a cuckoo filter forgets what is removed', () => {
  const filter = filled(CuckooFilter, 5000, 16);
  for (let id = 0; id < 5000; id++) filter.remove(...hashes(id));
  expect(shareHeld(filter, 0, 5000)).toBeLessThan(0.01);
});

test('one id added again and again does not make a cuckoo filter grow', () => {
  const filter = CuckooFilter.sizedFor(1000, 16);
  const { bytes } = filter;
  for (let time = 0; time < 500; time++) filter.add(...hashes(1));
  expect(filter.bytes).toBe(bytes);
});
