import {
  addTick,
  carriedFields,
  DEFAULT_SETTINGS,
  Results,
  TickBatch,
  Verdict,
  type EngineSettings,
} from '@ticksieve/engine';
import { expect, test } from 'vitest';
import { LatestFeatures } from './latest-features';

test("holds the carried fields of each symbol's newest tick, however many symbols there are", () => {
  const settings: EngineSettings = { ...DEFAULT_SETTINGS, extra: [{ name: 'venue', type: 'text' }] };
  const latest = new LatestFeatures(settings, carriedFields(['venue', 'side', 'price', 'ask'], settings));
  const [batch, results] = [new TickBatch(400, settings.extra), new Results(settings.features.length, 400)];
  for (let at = 0; at < 400; at++) {
    addTick(batch, {
      symbol: `S${at % 200}`,
      event_time_us: at,
      side: 'SELL',
      price: at,
      ...{ venue: `V${at}` },
    });
    batch.verdict[at] = Verdict.Accepted;
    results.quote.ask[at] = at + 1;
  }
  latest.keep(batch, results, 'tick', undefined);
  batch.clear();

  const written: unknown[] = [];
  latest.write(undefined as never, (_out, held, { quote }, row) =>
    written.push([
      held.getText(held.extraColumns[0] as never, row),
      held.side[row],
      held.price[row],
      quote.ask[row],
    ]),
  );
  expect(written).toEqual(
    Array.from({ length: 200 }, (_, row) => [`V${399 - row}`, 2, 399 - row, 400 - row]),
  );
});
