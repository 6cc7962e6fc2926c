import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { call, post } from './test-support/described';
import { BEARER, fakeMember, pointingAt, serve, TICK, TOKEN } from './test-support/fake-group';

const WITH_TOKEN = { http: { token: TOKEN } };
const features = (url: string) => call(`${url}/v1/symbols/BTC%2FUSD/features`, { headers: BEARER });
const front = (address: string) => serve([pointingAt(() => address)], WITH_TOKEN);

async function standIn(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as any).port}`;
}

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

test("the token follows no redirect, and no other machine's loopback address", async () => {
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

  const proxied = await front(await standIn((_, response) => response.writeHead(503).end('upstream reset')));
  expect((await post(proxied.url, TICK, BEARER)).status).toBe(504);
  const cut = await front(await standIn((request) => request.socket.destroy()));
  expect(await post(cut.url, TICK, BEARER)).toMatchObject({
    status: 504,
    body: { error: 'outcome_unknown' },
  });
});
