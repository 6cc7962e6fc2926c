import { Results, TickBatch, type Engine, type EngineSettings, type Work } from '@ticksieve/engine';
import type { FeaturesPage, FeaturesQuery } from './inspection';

export function* readFeaturesPage(
  engine: Engine,
  { features, extra }: EngineSettings,
  query: FeaturesQuery,
): Work<FeaturesPage> {
  const batch = new TickBatch(query.limit, extra);
  const results = new Results(features.length, query.limit);
  const next = yield* engine.list(query, batch, results);
  const valueAt = (at: number): number | null =>
    Number.isNaN(results.features[at]) ? null : results.features[at];
  const symbols = Array.from({ length: batch.count }, (_, row) => ({
    symbol: batch.getText(batch.symbol, row),
    as_of_us: results.asOfUs[row],
    features: Object.fromEntries(
      features.map(({ name }, index) => [name, valueAt(row * features.length + index)]),
    ),
  }));
  return { symbols, next };
}
