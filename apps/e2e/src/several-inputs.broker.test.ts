import { expect } from 'vitest';
import { foreignProducer } from './harness/foreign-producer';
import { avroEncoder } from './harness/value-decoder';
import { catchUp, jsonLines, replay, START_US, test, tickFeatures, trades } from './test-support/fixtures';

const QUOTE = {
  type: 'record',
  name: 'Quote',
  fields: Object.entries({ s: 'string', n: 'string', t: 'long', b: 'double', a: 'double' }).map(
    ([name, type]) => ({ name, type }),
  ),
};

test('trades and quotes of different shapes give the features of replay --merge', async ({ newApp }) => {
  const app = newApp();
  const topic = `${app.name}.quotes`;
  const withQuotes = (fields: object = {}) => ({
    inputs: [
      {},
      {
        topic,
        fields: { symbol: 's', event_id: 'n', event_time_us: 't', bid: 'b', ask: 'a', ...fields },
        constants: { kind: 'QUOTE' },
      },
    ],
    input: { patience: '100ms' },
  });
  const settings = withQuotes();
  const fills = trades(0, 300);
  const quotes = fills.map(({ symbol, price }, at) => ({
    s: symbol,
    n: `q${at}`,
    t: START_US + at * 1000 + 500,
    b: price - 1,
    a: price + 2,
  }));
  const files = (from: number, to: number) =>
    [fills, quotes].map((rows) => app.write('jsonl', jsonLines(rows.slice(from, to))));
  const encode = await avroEncoder(app.addresses.registryUrl, topic, QUOTE);
  await app.command(['publish', ...files(0, 50), '--partitions', '2'], settings);
  const producer = foreignProducer(app.addresses.brokers);
  await producer.connect();
  await producer.send({
    topic: app.topics.input,
    messages: fills.slice(50).map((row) => ({ key: row.symbol, value: JSON.stringify(row) })),
  });
  const mixed = quotes
    .slice(50)
    .map((row, at) => ({ key: row.s, value: at % 5 ? encode(row) : JSON.stringify(row) }));
  await producer.send({ topic, messages: [...mixed, { key: 'S0', value: 'junk' }] });
  await producer.disconnect();

  const [expected] = await Promise.all([
    replay(app, ['--merge', ...files(0, 300)], settings),
    catchUp(app, settings),
  ]);
  expect(expected.features).toHaveLength(600);
  const [features, clean] = await Promise.all([tickFeatures(app), app.values('clean')]);
  expect(features).toEqual(expected.features);
  expect(clean).toHaveLength(600);
  expect(clean.find(({ event_id }) => event_id === 'q99')).toMatchObject({
    symbol: 'S3',
    kind: 'QUOTE',
    bid: quotes[99].b,
  });

  await app.command(['redrive'], settings);
  await app.catchUp(settings);
  const [rejected, { stderr }] = await Promise.all([
    app.values('rejected'),
    app.start(['run', '--until-caught-up'], withQuotes({ event_id: 't' })).ended,
  ]);
  expect(rejected).toMatchObject([{ topic }, { topic }]);
  expect(stderr).toContain('changes the event_id');

  await app.command(['reset', '--keep-state', '--yes'], settings);
  expect(await catchUp(app, settings)).toMatchObject({ duplicate: 600 });
}, 120_000);
