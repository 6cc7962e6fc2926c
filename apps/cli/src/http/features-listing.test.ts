import { sampleStatus } from '@ticksieve/testkit';
import { expect, test } from 'vitest';
import { call } from './test-support/described';
import { BEARER, fakeMember, serve, TOKEN } from './test-support/fake-group';

const NAMES = [['A', 'B', 'C'], [], ['D', 'a b&c'], ['E']];

/** It has these partitions, and takes the others to be at the address. */
function owning(own: number[], address = () => '') {
  const owner = (partition) => ({ instanceId: 'x', httpAddress: address(), local: own.includes(partition) });
  return fakeMember({
    status: async () => ({
      ...sampleStatus(own),
      partitions: NAMES.map((_, partition) => ({ partition, owner: owner(partition), standbys: [] })),
    }),
    async listFeatures(partition, { from, limit, search = '' }) {
      expect(own).toContain(partition);
      const names = NAMES[partition].slice(from, from + limit).filter((name) => name.includes(search));
      const symbols = names.map((symbol) => ({ symbol, as_of_us: 5, features: { vwap: null } }));
      return { value: { symbols, next: from + limit < NAMES[partition].length ? from + limit : undefined } };
    },
  });
}

test('pages go through every worker and instance, and any instance takes the next cursor', async () => {
  const settings = { http: { token: TOKEN } };
  const first = await serve([owning([0], () => second.address), owning([3], () => second.address)], settings);
  const second = await serve([owning([1, 2], () => first.address)], settings);
  for (const limit of [1, 2, 4, 1000]) {
    const names: string[] = [];
    for (let cursor = '', turn = 0; cursor !== null; turn++) {
      const { url } = [first, second][turn % 2];
      const { body } = await call(`${url}/v1/features?limit=${limit}&cursor=${cursor}`, { headers: BEARER });
      expect(body.symbols.length).toBeLessThanOrEqual(limit);
      names.push(...body.symbols.map(({ symbol }) => symbol));
      cursor = body.next_cursor;
    }
    expect(names).toEqual(NAMES.flat());
  }
  const { body } = await call(`${first.url}/v1/features?search=%20b%26`, { headers: BEARER });
  expect(body).toMatchObject({ symbols: [{ symbol: 'a b&c' }], next_cursor: null });
  expect((await call(`${first.url}/v1/features`)).status).toBe(401);
});

test.each(['limit=0', 'limit=1001', 'limit=1.5', 'cursor=x', 'cursor=4-0'])(
  '%s is refused',
  async (query) => {
    const { url } = await serve([owning([0, 1, 2, 3])]);
    const { status, body } = await call(`${url}/v1/features?${query}`);
    expect([status, body.error]).toEqual([400, `bad_${query.split('=')[0]}`]);
  },
);

test('a page fails rather than leave out a partition that has no owner', async () => {
  const first = await serve([owning([0, 1], () => first.address)]);
  expect((await call(`${first.url}/v1/features`)).status).toBe(503);
});
