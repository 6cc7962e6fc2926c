import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assign } from './assignor';

function member(instanceId, assignment = {}) {
  return { profile: { instanceId }, generation: 1, owned: [], warm: [], stored: [], ...assignment };
}

/** What the members report once they have done their assignment. */
function obey(assignments) {
  return assignments.map(({ profile, owned, release, standby }) =>
    member(profile.instanceId, {
      profile,
      owned: owned.filter((it) => !release.includes(it)),
      warm: standby,
    }),
  );
}

test('any group settles into balance, with one owner a partition and copies on the others', () => {
  const groups = fc.tuple(
    fc.integer({ min: 1, max: 6 }),
    fc.array(fc.nat(7), { minLength: 1, maxLength: 24 }),
    fc.nat(2),
  );
  const settles = fc.property(groups, ([size, owners, standbys]) => {
    const all = [...owners.keys()];
    let reports = Array.from({ length: size }, (_, index) =>
      member(`m${index}`, { owned: all.filter((partition) => owners[partition] === index) }),
    );
    let assignments;
    for (let round = 0; round < 4; round++) {
      assignments = assign(reports, all.length, standbys);
      expect(assignments.flatMap(({ owned }) => owned).sort((a, b) => a - b)).toEqual(all);
      assignments.forEach(({ owned }, index) =>
        expect(owned).toEqual(expect.arrayContaining(reports[index].owned)),
      );
      reports = obey(assignments);
    }
    const counts = assignments.map(({ owned }) => owned.length);
    expect(Math.max(...counts) - Math.min(...counts)).toBeLessThanOrEqual(1);
    expect(assignments.flatMap(({ release }) => release)).toEqual([]);
    expect(assignments.flatMap(({ standby }) => standby)).toHaveLength(
      all.length * Math.min(standbys, size - 1),
    );
  });
  fc.assert(settles, { seed: 1, numRuns: 500 });
});

test('a new group spreads its partitions by size, and still gives each member as many', () => {
  const sizes = [56, 77, 113, 67, 88, 45, 49, 119, 61, 184, 88, 53];
  const assignments = assign([member('a'), member('b')], sizes.length, 0, sizes);
  expect(assignments.map(({ owned }) => owned.reduce((sum, partition) => sum + sizes[partition], 0))).toEqual(
    [508, 492],
  );
  const anySizes = fc.array(fc.nat(), { minLength: 1, maxLength: 24 });
  const even = fc.property(anySizes, fc.integer({ min: 1, max: 6 }), (sizes, members) => {
    const reports = Array.from({ length: members }, (_, index) => member(`m${index}`));
    const owned = assign(reports, sizes.length, 0, sizes).map((each) => each.owned);
    expect(owned.flat().sort((a, b) => a - b)).toEqual([...sizes.keys()]);
    for (const { length } of owned) expect(Math.abs(length - sizes.length / members)).toBeLessThan(1);
  });
  fc.assert(even, { seed: 1, numRuns: 200 });
});

test('each copy of a partition is in another process, however many workers those have', () => {
  const groups = fc.tuple(
    fc.array(fc.integer({ min: 1, max: 3 }), { minLength: 1, maxLength: 4 }),
    fc.integer({ min: 1, max: 24 }),
    fc.nat(2),
  );
  const spreads = fc.property(groups, ([workers, partitions, standbys]) => {
    let reports = [];
    let assignments;
    for (const [process, count] of workers.entries()) {
      for (let index = 0; index < count; index++) {
        const profile = {
          instanceId: `p${process}.${index}`,
          siblingOf: index ? `p${process}.0` : undefined,
        };
        reports.push(member(profile.instanceId, { profile }));
      }
      for (let round = 0; round < 4; round++)
        reports = obey((assignments = assign(reports, partitions, standbys)));
    }
    for (let partition = 0; partition < partitions; partition++) {
      const processes = assignments
        .filter(({ owned, standby }) => [...owned, ...standby].includes(partition))
        .map(({ profile }) => profile.instanceId.split('.')[0]);
      expect(processes).toEqual([...new Set(processes)]);
      expect(processes).toHaveLength(Math.min(1 + standbys, workers.length));
    }
  });
  fc.assert(spreads, { seed: 1, numRuns: 300 });
});

test("a dead member's partition goes to its warm copy", () => {
  const assignments = assign([member('a', { owned: [0] }), member('b', { owned: [1], warm: [2] })], 3, 1);
  expect(assignments.map(({ owned }) => owned)).toEqual([[0], [1, 2]]);
});

test('of two claims on a partition, the later generation wins', () => {
  const assignments = assign([member('a', { owned: [0] }), member('b', { owned: [0], generation: 2 })], 1, 0);
  expect(assignments.map(({ owned }) => owned)).toEqual([[], [0]]);
});
