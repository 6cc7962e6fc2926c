import { barReachUs } from '../bars/plan';
import { reachUsOf, type BarSpec, type EngineSettings, type FeatureSpec } from '../settings';
import { TradeInputs } from '../windows/inputs';
import { operandNamesOf } from './derivations';

/** A feature or bar that a change of settings leaves without a value for a while, in symbols that have ticked. */
export interface WarmUp {
  readonly name: string;
  readonly kind: 'feature' | 'bar';
  /** The fields that it reads and that were not kept. With none, its window reaches back past what was kept. */
  readonly missing: readonly string[];
  /**
   * The warm-up lasts until a symbol's clock has gone on by at most this much, and the symbol has had at most this many
   * trades.
   */
  readonly forUs: number;
  readonly forTrades: number;
  /** True where the warm-up ends sooner, at the next start of the feature's `since`. */
  readonly endsWithDay: boolean;
}

const lastOf = (feature: FeatureSpec): number => ('last' in feature ? feature.last : 0);
const isOfQuotes = ({ fn }: FeatureSpec): boolean => fn === 'avg_spread';

/** What will be null, or not written, when state that was kept under the old settings meets the new ones. */
export function warmUpsAfter(old: EngineSettings, next: EngineSettings): WarmUp[] {
  const keptKeys = new TradeInputs(old).kept.map(({ key }) => key);
  const inputs = new TradeInputs(next);
  const missingFor = (reader: FeatureSpec | BarSpec): string[] =>
    inputs
      .neededBy(reader)
      .map((index) => inputs.kept[index])
      .flatMap(({ key, name }) => (keptKeys.includes(key) ? [] : [name]));
  const [ofTrades, ofQuotes] = [false, true].map((quotes) => {
    const features = old.features.filter((feature) => isOfQuotes(feature) === quotes);
    const us = Math.max(0, quotes ? 0 : barReachUs(old), ...features.map(reachUsOf));
    return { us, trades: Math.max(0, ...features.map(lastOf)) };
  });

  const byName = new Map(next.features.map((feature) => [feature.name, feature]));
  const found = new Map<FeatureSpec, WarmUp>();
  const warmUpOf = (feature: FeatureSpec): WarmUp => {
    let warmUp = found.get(feature);
    if (warmUp !== undefined) return warmUp;
    const missing = missingFor(feature);
    const kept = missing.length > 0 ? { us: 0, trades: 0 } : isOfQuotes(feature) ? ofQuotes : ofTrades;
    const own = {
      missing,
      forUs: Math.max(0, reachUsOf(feature) - kept.us),
      forTrades: Math.max(0, lastOf(feature) - kept.trades),
      endsWithDay: 'since' in feature,
    };
    const operands = operandNamesOf(feature).flatMap((name) => byName.get(name) ?? []);
    const parts = [own, ...operands.filter((operand) => operand !== feature).map(warmUpOf)];
    const timed = parts.filter(({ forUs }) => forUs > 0);
    warmUp = {
      name: feature.name,
      kind: 'feature',
      missing: [...new Set(parts.flatMap((part) => part.missing))],
      forUs: Math.max(...parts.map(({ forUs }) => forUs)),
      forTrades: Math.max(...parts.map(({ forTrades }) => forTrades)),
      endsWithDay: timed.length > 0 && timed.every(({ endsWithDay }) => endsWithDay),
    };
    found.set(feature, warmUp);
    return warmUp;
  };

  const bars = (next.bars ?? []).map((bar): WarmUp => {
    const missing = missingFor(bar);
    const forUs = missing.length > 0 || bar.everyUs > ofTrades.us ? bar.everyUs : 0;
    return { name: bar.name, kind: 'bar', missing, forUs, forTrades: 0, endsWithDay: false };
  });
  return [...next.features.map(warmUpOf), ...bars].filter(
    ({ missing, forUs, forTrades }) => missing.length + forUs + forTrades > 0,
  );
}
