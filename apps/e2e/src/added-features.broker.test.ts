import { expect } from 'vitest';
import { produceJson, test, trades } from './test-support/fixtures';

const VWAP = { name: 'vwap', fn: 'vwap', window: '1m' };

test('a running app gains expressions, carried fields, bars and merged quotes', async ({ newApp }) => {
  const app = newApp({ features: [VWAP], idle: { every: 'off' }, output: { format: 'avro' } });
  await app.createInput(1);
  const ticks = trades(0, 4, 1).map((tick) => ({ ...tick, venue: 'N' }));
  const quote = { symbol: 'S0', kind: 'QUOTE', event_time_us: ticks[2].event_time_us, bid: 99, ask: 101 };
  await produceJson(app, ticks.slice(0, 2));
  await app.catchUp();

  const changes = {
    input: { extra: { venue: { type: 'text' } } },
    features: [
      VWAP,
      { name: 'lit', fn: 'volume', window: '1m', where: "venue == 'N'" },
      { name: 'paid', fn: 'expr', expr: "venue == 'N' ? price - ask : null" },
    ],
    output: { carry: ['venue', 'side', 'price', 'bid'] },
    emit: 'latest',
    quotes: { merge: 'sides' },
    bars: [{ name: 'm1', every: '1m' }],
    topics: { bars: `${app.name}.bars` },
  };
  expect(await app.command(['check'], changes)).toMatch(
    /^note +feature lit will be null for up to 1m .*lack venue$/m,
  );
  await produceJson(app, [quote, ...ticks.slice(2)]);
  await app.catchUp(changes);
  const { price } = ticks[3];
  const last = (await app.values('features')).at(-1);
  expect(last).toMatchObject({ lit: null, paid: price - 101, venue: 'N', side: 'SELL', price, bid: 99 });

  await app.wipeState();
  const running = app.start(['run'], changes);
  const url = `${await running.url()}/v1/symbols/S0/features`;
  await running.until('the look-up', async () => (await fetch(url)).ok);
  expect(await (await fetch(url)).json()).toMatchObject({
    features: { vwap: last?.vwap, lit: null, paid: last?.paid },
  });
});
