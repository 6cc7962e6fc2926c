import { sampleStatus } from '@ticksieve/testkit';
import { expect, test } from 'vitest';
import { parseConfig } from '../config';
import type { Member } from './member';
import { createRoutes } from './routes';
import { call, OPENAPI, post } from './test-support/described';
import { BEARER, fakeMember, serve, TICK, TOKEN } from './test-support/fake-group';

const WITH_TOKEN = { http: { token: TOKEN } };

test('the OpenAPI description has exactly the routes that exist', async () => {
  const config = await parseConfig('');
  const { routes } = createRoutes({
    config,
    members: () => [],
    log: () => undefined,
    address: '',
    loopback: true,
  });
  const served = routes.filter(({ path }) => path !== '/*').map(({ method, path }) => `${method} ${path}`);
  const described = Object.entries<object>(OPENAPI.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace(/{(\w+)}/g, ':$1')}`),
  );
  expect(new Set(served)).toEqual(new Set(described));
});

test('the process is alive at once, and ready only when every worker is', async () => {
  const members: Member[] = [];
  const { url } = await serve(members, { workers: 2 });
  const readiness = async () => (await call(`${url}/readyz`)).status;
  expect((await call(`${url}/healthz`)).status).toBe(200);
  expect((await call(`${url}/metrics`)).status).toBe(200);
  const early = await call(`${url}/v1/symbols/IBM/features`);
  expect([early.status, early.headers.get('retry-after')]).toEqual([503, '1']);
  members.push(fakeMember());
  expect(await readiness()).toBe(503);
  members.push(fakeMember({ status: async () => sampleStatus([1], { ready: false }) }));
  expect(await readiness()).toBe(503);
  members[1] = fakeMember();
  expect(await readiness()).toBe(200);
});

test.each(['BTC/USD', '000001', 'a b?c#d', '100%', '%2F', '贵州茅台', '<b>'])(
  '%s survives the path',
  async (text) => {
    const { url } = await serve([fakeMember()]);
    const part = encodeURIComponent(text);
    expect((await call(`${url}/v1/symbols/${part}/features`)).body.symbol).toBe(text);
    const { body } = await call(`${url}/v1/symbols/${part}/ids/${part}?source=${part}`);
    expect(body).toMatchObject({ symbol: text, id: text, source: text });
  },
);

test('what is not known is 404, and a constant source is the default one', async () => {
  const ticks = [{ kind: 'TRADE', event_time_us: 5 }] as const;
  const found = ['ARCX', 'XNAS'].map((source) => ({ source, ticks }));
  const member = fakeMember({
    describeId: async (_symbol, _source, id) => ({
      value: { found: id === 'a' ? found : [], complete: true },
    }),
  });
  const { url } = await serve([member], { input: { constants: { source: 'XNAS' } } });
  expect((await call(`${url}/v1/symbols/unknown/features`)).body.error).toBe('unknown_symbol');
  expect(await call(`${url}/v1/symbols/IBM/ids/unknown`)).toMatchObject({
    status: 404,
    body: { error: 'unknown_id' },
  });
  expect((await call(`${url}/v1/symbols/IBM/ids/a`)).body).toMatchObject({
    source: 'XNAS',
    other_sources: ['ARCX'],
  });
});

test('a posted tick keeps every digit of its id and its trace, and a rejection names its reason', async () => {
  const member = fakeMember({
    claim: async () => ({ value: { verdict: 'conflict', detail: 'd', partition: 0, offset: 7 } }),
  });
  const { url } = await serve([member], WITH_TOKEN);
  const text = JSON.stringify(TICK).replace('"a"', '123456789012345678901234567');
  const { body } = await post(url, text, { ...BEARER, traceparent: 'parent' });
  expect(body).toEqual({ verdict: 'rejected', reason: 'conflict', detail: 'd', partition: 0, offset: 7 });
  expect(member.claim.mock.calls).toEqual([
    [
      expect.objectContaining({ ...TICK, event_id: '123456789012345678901234567' }),
      { traceparent: 'parent' },
    ],
  ]);
});

test("a posted tick has the feed's identity: its constant source and its dedup.key", async () => {
  const member = fakeMember();
  const settings = { ...WITH_TOKEN, dedup: { key: ['serial'] }, input: { constants: { source: 'XNAS' } } };
  const { url } = await serve([member], settings);
  await post(url, { ...TICK, serial: 'SN-1' }, BEARER);
  await post(url, { ...TICK, serial: 'SN-1', source: 'own' }, BEARER);
  expect(member.claim.mock.calls.map(([tick]) => tick)).toMatchObject([
    { source: 'XNAS', dedup_key: expect.stringContaining('SN-1') },
    { source: 'own' },
  ]);
});

test.each([
  ['', 400, /no value/],
  ['{"symbol":', 400, /JSON/],
  [[TICK], 400, /object/],
  [{ ...TICK, symbol: undefined }, 400, /symbol/],
  [{ ...TICK, qty: -1 }, 400, /qty is negative/],
  [{ ...TICK, event_time_us: undefined }, 400, /event_time/],
  [`{"a":${'['.repeat(16_000)}`, 400, /JSON|nest/],
  [{ ...TICK, party: 'x'.repeat(20_000) }, 413, /16384/],
])('a bad body is refused by cause and not published (%#)', async (tick, status, message) => {
  const member = fakeMember();
  const { url } = await serve([member], WITH_TOKEN);
  expect(await post(url, tick, BEARER)).toMatchObject({
    status,
    body: { message: expect.stringMatching(message) },
  });
  expect(member.claim).not.toHaveBeenCalled();
});

test('a body of unstated length is limited too', async () => {
  const { url } = await serve([fakeMember()], WITH_TOKEN);
  const body = new Blob([' '.repeat(20_000)]).stream();
  const init = { method: 'POST', headers: BEARER, body, duplex: 'half' } as const;
  expect((await call(`${url}/v1/ticks`, init)).status).toBe(413);
});

test("a bug's text goes to the log and not to the caller", async () => {
  const { url, log } = await serve([fakeMember({ locate: () => Promise.reject(new Error('private')) })]);
  const response = await fetch(`${url}/v1/symbols/IBM/features`);
  expect([response.status, await response.text()]).toEqual([500, expect.not.stringContaining('private')]);
  expect(log).toHaveBeenCalledWith('error', 'an HTTP request failed', { error: 'Error: private' });
});
