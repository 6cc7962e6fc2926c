import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Challenges } from './challenges';
import { call, post } from './test-support/described';
import { BEARER, fakeMember, pointingAt, serve, TICK, TOKEN } from './test-support/fake-group';

const WITH_TOKEN = { http: { token: TOKEN } };
const JSON_TYPE = { 'content-type': 'application/json' };
const features = (url: string) => call(`${url}/v1/symbols/BTC%2FUSD/features`, { headers: BEARER });
const front = (address: string) => serve([pointingAt(() => address)], WITH_TOKEN);

async function standIn(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as any).port}`;
}

/** An owner that advertises a proxy. The proxy notes each request, and `meddle` may answer in the owner's place. */
async function behindProxy(meddle?: (request: any, response: any) => unknown) {
  const seen: any[] = [];
  const member = fakeMember();
  const advertise = await standIn(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString() || undefined;
    const headers = Object.fromEntries(
      Object.entries(request.headers).filter(([name]) => !/^(host|connection|content-length)$/.test(name)),
    );
    seen.push({ path: request.url, method: request.method, headers, body });
    if (meddle?.(request, response)) return;
    const answer = await resend(proxied.owner.url, seen.at(-1));
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  });
  const start = () => serve([member], { http: { token: TOKEN, advertise } });
  const proxied: any = { seen, member, start, owner: await start() };
  return Object.assign(proxied, { url: (await front(proxied.owner.address)).url });
}

const resend = (url: string, { path, ...init }: any) => fetch(url + path, init);

test("any instance gives the owner's answers, and the whole group's status", async () => {
  const member = fakeMember();
  const { url } = await front((await serve([member], WITH_TOKEN)).address);
  expect((await features(url)).body.symbol).toBe('BTC/USD');
  expect((await call(`${url}/v1/symbols/IBM/ids/a?source=X`, { headers: BEARER })).body.source).toBe('X');
  expect((await call(`${url}/v1/symbols/unknown/features`, { headers: BEARER })).status).toBe(404);
  expect((await post(url, TICK, { ...BEARER, traceparent: 'p' })).body.verdict).toBe('accepted');
  expect(member.claim.mock.calls).toMatchObject([[TICK, { traceparent: 'p' }]]);
  expect((await call(`${url}/v1/status`, { headers: BEARER })).body.partitions).toMatchObject([
    { partition: 0, owner: 'a', lag: 40 },
    { partition: 1, owner: 'b', lag: 41 },
  ]);
});

test("another worker's symbol is answered within the process", async () => {
  const server: any = await serve([pointingAt(() => server.address), fakeMember()], {
    ...WITH_TOKEN,
    workers: 2,
  });
  expect((await features(server.url)).status).toBe(200);
  expect((await call(`${server.url}/v1/status`, { headers: BEARER })).body.instances).toHaveLength(2);
});

test('two instances that point at each other do not loop', async () => {
  const first: any = await serve([pointingAt(() => second.address)], WITH_TOKEN);
  const second = await front(first.address);
  expect(await features(first.url)).toMatchObject({ status: 503, body: { error: 'not_owner' } });
  expect((await call(`${first.url}/v1/status`, { headers: BEARER })).body.instances).toHaveLength(2);
});

test("another app on the owner's old port does not answer for it", async () => {
  const { url } = await front((await serve([fakeMember()], { ...WITH_TOKEN, app: 'other' })).address);
  expect((await features(url)).status).toBe(503);
});

test('an owner with another token is named as the cause', async () => {
  const { url } = await front((await serve([fakeMember()], { http: { token: `${TOKEN}!` } })).address);
  expect(await features(url)).toMatchObject({ status: 502, body: { error: 'owner_refused' } });
});

test("a request follows no redirect, and no other machine's loopback address", async () => {
  const bystander = vi.fn((_, response) => response.end('{}'));
  const location = await standIn(bystander);
  const redirecting = await standIn((_, response) => response.writeHead(307, { location }).end());
  for (const address of [redirecting, `${location}#another-machine`]) {
    expect((await features((await front(address)).url)).status).toBe(502);
  }
  expect(bystander).not.toHaveBeenCalled();
});

test('a claim that never left is safe to retry, and one that went unanswered is not', async () => {
  const gone = createServer();
  await once(gone.listen(0, '127.0.0.1'), 'listening');
  const { url } = await front(`http://127.0.0.1:${(gone.address() as any).port}`);
  await once(gone.close(), 'close');
  expect((await post(url, TICK, BEARER)).status).toBe(502);
  expect((await call(`${url}/v1/status`, { headers: BEARER })).body.unreachable).toHaveLength(1);

  const failures = [
    (_: any, response: any) => response.writeHead(503).end('upstream reset'),
    (request: any) => request.socket.destroy(),
    (_: any, response: any) => response.writeHead(200, JSON_TYPE).end('{"verdict":"accepted"}'),
  ];
  for (const fail of failures) {
    expect((await post((await front(await standIn(fail))).url, TICK, BEARER)).status).toBe(502);
    const late = await behindProxy(
      (request, response) => request.method === 'POST' && fail(request, response),
    );
    expect(await post(late.url, TICK, BEARER)).toMatchObject({
      status: 504,
      body: { error: 'outcome_unknown' },
    });
  }
});

test("neither the token nor a client's credentials pass between instances", async () => {
  const { url, seen } = await behindProxy();
  const password = btoa(`anyone:${TOKEN}`);
  const headers = { authorization: `Basic ${password}`, cookie: 'session=private' };
  expect((await call(`${url}/v1/symbols/IBM/features`, { headers })).status).toBe(200);
  expect((await post(url, TICK, { ...headers, ...BEARER })).body.verdict).toBe('accepted');
  expect((await call(`${url}/v1/status`, { headers })).body.unreachable).toEqual([]);
  for (const secret of [TOKEN, password, 'private', 'authorization'])
    expect(JSON.stringify(seen)).not.toContain(secret);
  expect(seen).toHaveLength(4);
});

test('a member without the token is told no symbol or tick, and is not believed', async () => {
  const heard: string[] = [];
  const stranger = await standIn((request, response) => {
    heard.push(`${request.method} ${request.url}`);
    expect(JSON.stringify(request.headers)).not.toContain(TOKEN);
    response.writeHead(200, JSON_TYPE).end('{"verdict":"accepted"}');
  });
  const { url } = await front(stranger);
  for (const answer of [await features(url), await post(url, TICK, BEARER)])
    expect(answer).toMatchObject({ status: 502, body: { error: 'owner_unproven' } });
  expect(heard).toEqual(['GET /v1/status', 'GET /v1/status']);
});

test('a proof is good for one request, at one process, once', async () => {
  const { url, seen, owner, member, start } = await behindProxy(
    (request, response) => request.method === 'POST' && response.destroy(),
  );
  await post(url, TICK, BEARER);
  const held = seen.at(-1);
  const status = async (to: string, changes = {}) => (await resend(to, { ...held, ...changes })).status;
  for (const changes of [
    { body: held.body.replace('IBM', 'AMD') },
    { path: '/v1/ticks?other' },
    { path: '/v1/status', method: 'GET', body: undefined },
    { headers: { ...held.headers, traceparent: 'other' } },
    { headers: { 'ticksieve-proof': held.headers['ticksieve-proof'] } },
  ])
    expect(await status(owner.url, changes)).toBe(401);
  expect(await status((await serve([member], WITH_TOKEN)).url)).toBe(401);
  expect(await status((await start()).url)).toBe(428);
  expect(member.claim).not.toHaveBeenCalled();
  expect([await status(owner.url), await status(owner.url)]).toEqual([200, 401]);
  expect(member.claim).toHaveBeenCalledOnce();
});

test('an owner that has restarted gets a claim once, under its new challenge', async () => {
  const proxied = await behindProxy();
  await features(proxied.url);
  proxied.owner = await proxied.start();
  expect((await post(proxied.url, TICK, BEARER)).body.verdict).toBe('accepted');
  expect(proxied.member.claim).toHaveBeenCalledOnce();
});

test('a nonce is remembered until its challenge expires', () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const challenges = new Challenges();
  const { present } = challenges;
  const standings = ['a', 'a', 'b'].map((nonce) => {
    const standing = challenges.redeem(present, nonce);
    vi.advanceTimersByTime(61_000);
    return standing;
  });
  expect(standings).toEqual(['fresh', 'replayed', 'expired']);
});

test('a 0.1.0 instance can ask a new one, and cannot draw the token from it', async () => {
  const { url } = await serve([fakeMember()], WITH_TOKEN);
  const headers = { ...BEARER, 'ticksieve-forwarded': 'ticksieve' };
  expect((await post(url, TICK, headers)).body.verdict).toBe('accepted');

  const released = vi.fn((_, response) => response.writeHead(401, JSON_TYPE).end('{}'));
  expect(await post((await front(await standIn(released))).url, TICK, BEARER)).toMatchObject({
    status: 502,
    body: { error: 'owner_refused', message: expect.stringContaining('0.1.0') },
  });
  expect(released.mock.calls.map(([request]) => request.headers.authorization)).toEqual([undefined]);
});
