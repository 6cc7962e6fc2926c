import { expect } from 'vitest';
import { until } from '../harness/until';
import { produceJson, JSON_ONLY, START_US, test, trades } from '../test-support/fixtures';

const token = 'sixteen-or-more-characters';

async function ask(url: string, path: string, tick?: object): Promise<any> {
  const init = tick && { method: 'POST', body: JSON.stringify(tick) };
  const response = await fetch(url + path, { headers: { authorization: `Bearer ${token}` }, ...init });
  return { status: response.status, ...((await response.json()) as object) };
}

/** Every member has a partition, and every partition runs. Returns their owners. */
async function settled(url: string, members: number) {
  let status: any;
  const isSettled = async () => {
    const { partitions = [] } = (status = await ask(url, '/v1/status'));
    const owners = new Set(partitions.map((it: any) => it.owner));
    return owners.size === members && partitions.every((it: any) => it.state === 'running');
  };
  await until('the group to settle', isSettled, 60_000).catch((cause) => {
    throw new Error(`the last status was ${JSON.stringify(status)}`, { cause });
  });
  return status.partitions.map((it: any) => it.owner);
}

test('of concurrent claims through two instances exactly one wins, and it outlives its owner', async ({
  newApp,
}) => {
  const app = newApp({ http: { token } });
  await app.createInput(3);
  const [first, second] = [app.start(['run']), app.start(['run'], { workers: 2 })];
  const urls = await Promise.all([first.url(), second.url()]);
  await Promise.all([first.ready(), second.ready()]);
  await settled(urls[0], 3);
  const owners = await settled(urls[1], 3);

  const serials = Array.from({ length: 12 }, (_, index) => ({
    symbol: `plant/${index}`,
    event_id: `SN-${index}`,
  }));
  const claim = (serial: object, device: number) =>
    ask(urls[device % 2], '/v1/ticks', {
      ...serial,
      event_time_us: START_US + (device % 5),
      price: 2,
      qty: 1,
      party: `d${device}`,
    });
  const answers = await Promise.all(
    serials.map((serial) => Promise.all(Array.from({ length: 20 }, (_, device) => claim(serial, device)))),
  );
  // The first ticks choose the partitioner. A partition that moved then would leave its claims unanswered.
  expect(await settled(urls[1], 3)).toEqual(owners);
  const winners = answers.map((each) => {
    const count = (name: string) => each.filter((it) => (it.reason ?? it.verdict) === name).length;
    expect(['accepted', 'duplicate', 'conflict'].map(count), JSON.stringify(each)).toEqual([1, 3, 16]);
    return `d${each.findIndex((it) => it.verdict === 'accepted')}`;
  });
  const clean = (await app.values('clean')).map(({ event_id, party }) => `${event_id} ${party}`);
  expect(clean.sort()).toEqual(serials.map(({ event_id }, at) => `${event_id} ${winners[at]}`).sort());

  async function expectKnownAt(url: string) {
    for (const { symbol, event_id } of serials) {
      const path = `/v1/symbols/${encodeURIComponent(symbol)}`;
      expect(await ask(url, `${path}/features`)).toMatchObject({
        symbol,
        features: { count_1m: 1, notional_1m: 2 },
      });
      expect(await ask(url, `${path}/ids/${event_id}`)).toMatchObject({ ticks: [{ kind: 'TRADE' }] });
      expect(await ask(url, `${path}/ids/other`)).toMatchObject({ status: 404, error: 'unknown_id' });
    }
  }
  for (const url of urls) await expectKnownAt(url);
  const page = await fetch(urls[0], { headers: { authorization: `Bearer ${token}` } });
  expect(await page.text()).toMatch(/<style>.*--plot.*<script.*v1\/status/s);
  const metrics = await (await fetch(`${urls[1]}/metrics`)).text();
  expect(metrics.match(/^ticksieve_ready.*/gm)).toEqual(
    [0, 1].map((worker) => `ticksieve_ready{worker="${worker}"} 1`),
  );

  expect(await second.end('SIGTERM')).toMatchObject({
    status: 0,
    stderr: expect.not.stringContaining(token),
  });
  await settled(urls[0], 1);
  await expectKnownAt(urls[0]);
  for (const serial of serials) expect((await claim(serial, 0)).verdict).toMatch(/duplicate|rejected/);
});

test("a claim meets the feed's own ticks, under its dedup.key and through repartitioning", async ({
  newApp,
}) => {
  const input = { format: 'json', repartition: true };
  const app = newApp({ ...JSON_ONLY, input, http: { token }, dedup: { key: ['serial'] } });
  await app.createInput(2);
  const [fed, fresh] = trades(0, 2).map((tick, index) => ({ ...tick, serial: `SN-${index}` }));
  await produceJson(app, [fed]);
  const url = await app.start(['run']).url();
  await until(
    'the fed tick',
    async () => (await ask(url, `/v1/symbols/${fed.symbol}/features`)).status === 200,
  );
  await settled(url, 1);
  expect(await ask(url, '/v1/ticks', { ...fed, event_id: 'another' })).toMatchObject({
    verdict: 'duplicate',
  });
  expect(await ask(url, '/v1/ticks', fresh)).toMatchObject({ verdict: 'accepted' });
  expect(await ask(url, `/v1/symbols/${fresh.symbol}/ids/SN-1`)).toMatchObject({ status: 200 });
});
