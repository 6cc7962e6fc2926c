import { expect, test } from 'vitest';
import { call } from './test-support/described';
import { serve } from './test-support/fake-group';

test('a second instance with default settings takes a free port', async () => {
  const defaults = { http: { port: undefined } };
  const [first, second] = [await serve([], defaults), await serve([], defaults)];
  expect(second.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(second.url).not.toBe(first.url);
  expect((await call(`${second.url}/healthz`)).status).toBe(200);
});

test('a chosen port that is taken is refused by name', async () => {
  const { port } = new URL((await serve([])).url);
  await expect(serve([], { http: { port } })).rejects.toThrow(/in use.*http\.port/);
});

test('the group is told http.advertise', async () => {
  const { address } = await serve([], { http: { advertise: 'https://pod-0.example:8443/' } });
  expect(address).toBe('https://pod-0.example:8443');
});
