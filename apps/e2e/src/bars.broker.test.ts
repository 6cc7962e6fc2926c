import { DEFAULT_SETTINGS } from '@ticksieve/engine';
import { uniqueName, withAdmin } from '@ticksieve/testkit';
import { expect } from 'vitest';
import { killWhileDraining } from './chaos/killed-backlog';
import type { App } from './harness/app';
import {
  addPartitions,
  bySymbol,
  JSON_ONLY,
  jsonLines,
  parseLines,
  produceJson,
  refusal,
  replay,
  test,
  tickFeatures,
  trades,
} from './test-support/fixtures';

const newest = (records: any[]) => bySymbol([...new Map(records.map((it) => [it.symbol, it])).values()]);

test("under SIGKILLs, bars, features and latest values end as replay's", async ({ newApp }) => {
  const app = newApp({
    topics: { latest: uniqueName('latest') },
    idle: { every: 'off' },
    quotes: { merge: 'best' },
    output: { carry: ['price', 'side', 'party', 'bid'] },
    features: [
      { name: 'vwap_2s', fn: 'vwap', window: '2s' },
      { name: 'bought', fn: 'volume', window: '1s', where: "side == 'BUY'" },
      { name: 'slippage', fn: 'avg', of: 'abs(price - (bid + ask) / 2)', window: '5s' },
      { name: 'premium', fn: 'expr', expr: 'price - vwap_2s' },
    ],
    bars: [
      { name: 'all', every: '500ms', grace: '10ms' },
      { name: 'sold', every: '1s', where: "side == 'SELL'" },
    ],
  });
  const shape = [
    '--symbols',
    '20',
    '--rate',
    '2000',
    '--quotes',
    '0.2',
    '--amendments',
    '0.03',
    '--parties',
    '3',
  ];
  const { findings, stream } = await killWhileDraining(app, 20_000, 2, 1, shape);
  expect(findings.examples).toEqual([]);
  expect(findings.checked.get('bars against replay')).toBeGreaterThan(300);
  expect(findings.checked.get('later revisions')).toBeGreaterThan(30);

  const [{ features }, written, latest] = await Promise.all([
    replay(app, [stream]),
    tickFeatures(app),
    app.values('latest'),
  ]);
  expect(written).toEqual(features);
  expect(newest(latest)).toEqual(newest(features));
  expect(parseLines(await app.command(['tail', 'bars', '--symbol', features[0].symbol]))).toEqual(
    (await app.values('bars')).filter(({ symbol }) => symbol === features[0].symbol),
  );
});

function create(app: App, topic: string, policy: string, numPartitions = 1) {
  const configEntries = [{ name: 'cleanup.policy', value: policy }];
  return withAdmin(app.addresses.brokers, (admin) =>
    admin.createTopics({ topics: [{ topic, numPartitions, configEntries }], waitForLeaders: false }),
  );
}

test('a topic of latest values that is named later gets the quiet symbols, and the listing agrees', async ({
  newApp,
}) => {
  const app = newApp({ ...JSON_ONLY, idle: { every: 'off' } });
  const [latest, unfit] = [uniqueName('latest'), uniqueName('unfit')];
  await Promise.all([
    app.createInput(4),
    create(app, latest, 'compact', 2),
    create(app, unfit, 'compact,delete'),
  ]);
  await produceJson(app, trades(0, 200));
  await app.catchUp();
  expect(await refusal(app, { topics: { latest: unfit } })).toContain('Set its cleanup.policy to compact');

  const named = { topics: { latest } };
  const read = async () => parseLines(await app.command(['tail', 'latest'], named));
  const valuesOf = (record: any) => ({
    symbol: record.symbol,
    as_of_us: record.as_of_us,
    features: Object.fromEntries(DEFAULT_SETTINGS.features.map(({ name }) => [name, record[name]])),
  });
  await app.catchUp(named);
  const running = app.start(['run'], { ...named, workers: 2 });
  await running.ready();
  const expected = newest(await app.values('features')).map(valuesOf);
  expect(bySymbol(await read()).map(valuesOf)).toEqual(expected);

  const url = await running.url();
  const list = async (query: string) => {
    const symbols: any[] = [];
    for (let cursor = ''; cursor !== null;) {
      const page = await running.until('a page', async () => {
        const response = await fetch(`${url}/v1/features?${query}&cursor=${cursor}`);
        return response.status !== 503 && ((await response.json()) as any);
      });
      symbols.push(...page.symbols);
      cursor = page.next_cursor;
    }
    return bySymbol(symbols);
  };
  expect(await list('limit=5')).toEqual(expected);
  expect((await list('prefix=s1')).map(({ symbol }) => symbol)).toEqual(['S1', 'S10', 'S11']);
  expect((await list('search=0&limit=1')).map(({ symbol }) => symbol)).toEqual(['S0', 'S10']);
  await running.end('SIGTERM');

  await app.command(
    ['preload', app.write('jsonl', jsonLines([{ ...trades(0, 1)[0], symbol: 'OLD' }]))],
    named,
  );
  await app.catchUp(named);
  expect(newest(await read()).map(({ symbol }) => symbol)).toEqual([
    'OLD',
    ...expected.map(({ symbol }) => symbol),
  ]);
  await addPartitions(app, latest, 4);
  expect(await refusal(app, named)).toContain('had 2 partitions and now has 4');
});
