import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Registry } from './registry';

async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test.each<[string, RequestListener]>([
  ['silence', () => undefined],
  ['a cut connection', (request) => request.socket.destroy()],
  ['an answer that stalls', (_, response) => response.writeHead(200, { 'content-length': 99 }).write('{')],
  [
    'an answer that is cut short',
    (request, response) =>
      response.writeHead(200, { 'content-length': 99 }).write('{', () => request.socket.destroy()),
  ],
  ["a proxy's 404", (_, response) => response.writeHead(404).end('<h1>Not found</h1>')],
  [
    "a gateway's 404",
    (_, response) => response.writeHead(404).end('{"message":"no Route matched with those values"}'),
  ],
  ['a login page', (_, response) => response.end('<h1>Sign in</h1>')],
  ['a rate limit', (_, response) => response.writeHead(429).end('{"message":"slow down"}')],
])('%s is an outage, and not an unknown schema', async (_, listener) => {
  const registry = new Registry({ url: `http://${await serve(listener)}`, timeoutMs: 150 });
  await expect(registry.schema(1)).rejects.toMatchObject({
    remedy: 'retry',
    message: expect.stringMatching(/registry\.url/),
  });
});

test('credentials are sent, and are in no message', async () => {
  const seen: unknown[] = [];
  const host = await serve((request, response) => {
    seen.push([request.url, request.headers.authorization]);
    response.writeHead(401).end(JSON.stringify({ message: `bad ${request.headers.authorization}` }));
  });
  const url = `http://${host}/api/`;
  for (const settings of [
    { url, username: 'u', password: 's3cret' },
    { url: `http://u:s3cret@${host}/api` },
    { url, token: 's3cret' },
  ]) {
    const error = await new Registry(settings).schema(1).catch((thrown) => thrown);
    expect(error.code).toBe('registry_denied');
    expect(error.stack + JSON.stringify(error)).not.toMatch(/s3cret|Basic/);
  }
  const basic = `Basic ${btoa('u:s3cret')}`;
  expect(seen).toEqual([basic, basic, 'Bearer s3cret'].map((header) => ['/api/schemas/ids/1', header]));
});

test('a schema that another instance registered first is found, and not refused', async () => {
  let lookUps = 0;
  const host = await serve((request, response) => {
    if (request.url!.endsWith('/versions')) response.writeHead(409).end('{"message":"It already exists."}');
    else if (++lookUps < 3) response.writeHead(404).end('{"message":"Subject not found."}');
    else response.end('{"id":7}');
  });
  expect(await new Registry({ url: `http://${host}` }).register('s', '"int"')).toBe(7);
});

test('a registration that loses a race is tried again, and is never fatal', async () => {
  let conflicts = 8;
  const host = await serve((request, response) => {
    if (!request.url!.endsWith('/versions')) response.writeHead(404).end('{"message":"Subject not found."}');
    else if (conflicts-- > 0) response.writeHead(409).end('{"message":"An artifact already exists."}');
    else response.end('{"id":7}');
  });
  const url = `http://${host}`;
  expect(await new Registry({ url }).register('s', '"int"')).toBe(7);
  conflicts = Infinity;
  await expect(new Registry({ url, timeoutMs: 300 }).register('s', '"int"')).rejects.toMatchObject({
    remedy: 'retry',
  });
});
