import { expect, test } from 'vitest';
import { parseConfig } from '../config';
import { createRoutes } from './routes';
import { BEARER, fakeMember, serve, TICK, TOKEN } from './test-support/fake-group';

const OPEN = ['/healthz', '/readyz', '/metrics'];
const GUARDED = ['/', '/v1/status', '/v1/symbols/IBM/features', '/v1/symbols/IBM/ids/a'];
const basic = (password: string) => ({ authorization: `Basic ${btoa(`anyone:${password}`)}` });

/** The statuses of the open routes, the guarded reads and the post. No socket is involved. */
async function statuses(loopback: boolean, token: string | undefined, headers = {}, host = 'localhost:9464') {
  const config = await parseConfig(JSON.stringify({ http: { token } }));
  const app = createRoutes({
    config,
    members: () => [fakeMember()],
    log: () => undefined,
    address: '',
    loopback,
  });
  const status = async (path: string, init = {}) =>
    (await app.request(`http://${host}${path}`, { headers, ...init })).status;
  const of = async (paths: string[]) => [...new Set(await Promise.all(paths.map((path) => status(path))))];
  return [
    ...(await of(OPEN)),
    ...(await of(GUARDED)),
    await status('/v1/ticks', { method: 'POST', body: JSON.stringify(TICK) }),
  ];
}

test.each(['localhost:9464', '127.0.0.1:9464', '[::1]:8000'])(
  'tokenless loopback can only be read, as %s',
  async (host) => {
    expect(await statuses(true, undefined, BEARER, host)).toEqual([200, 200, 403]);
  },
);

test.each(['rebound.example', '127.0.0.1.example', 'localhost.example'])(
  'tokenless loopback refuses %s',
  async (host) => {
    expect(await statuses(true, undefined, {}, host)).toEqual([200, 403, 403]);
  },
);

test('another host with no token serves only the probes and metrics', async () => {
  expect(await statuses(false, undefined)).toEqual([200, 403, 403]);
});

test.each([true, false])('a token is required once it is set (loopback: %s)', async (loopback) => {
  const wrong = ['Bearer', `Bearer ${TOKEN}x`, `Bearer ${TOKEN.slice(1)}`, TOKEN, 'Basic !!!'];
  for (const headers of [{}, basic(''), ...wrong.map((authorization) => ({ authorization }))]) {
    expect(await statuses(loopback, TOKEN, headers)).toEqual([200, 401, 401]);
  }
  expect(await statuses(loopback, TOKEN, BEARER, 'any.example')).toEqual([200, 200, 200]);
  expect(await statuses(loopback, TOKEN, basic(TOKEN))).toEqual([200, 200, 401]);
});

test('a wrong password is told that the token is the password', async () => {
  const { url } = await serve([], { http: { token: TOKEN } });
  const response = await fetch(url, { headers: basic('wrong') });
  expect([response.status, await response.text()]).toEqual([
    401,
    expect.stringContaining('the password is the token'),
  ]);
});
