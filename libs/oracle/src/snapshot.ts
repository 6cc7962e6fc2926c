import { NULL, quotient } from './arithmetic';
import { aggregateOf, averageSpread, OF_BOOK, OF_TRADES } from './functions';
import type { Ledger } from './ledger';
import type { Estimate, OracleFeature, OracleTrade } from './model';

/** A symbol's features at one moment, each computed from scratch. No moment sees a tick timed after the clock. */
export class Snapshot {
  readonly #ledger: Ledger;
  readonly #features: ReadonlyMap<string, OracleFeature>;
  readonly #asOfUs: number;
  readonly #tradesByExtent = new Map<string, OracleTrade[]>();

  constructor(ledger: Ledger, features: ReadonlyMap<string, OracleFeature>, asOfUs: number) {
    this.#ledger = ledger;
    this.#features = features;
    this.#asOfUs = asOfUs;
  }

  estimate(name: string): Estimate {
    const feature = this.#named(name);
    const { fn, aggregate } = feature;
    const ledger = this.#ledger;
    if (aggregate) return aggregateOf(aggregate, this.#tradesOf(feature));
    if (fn === 'ratio') return this.#ratio(feature);
    if (fn === 'avg_spread')
      return averageSpread(ledger.quotesFrom(this.#startOf(feature)).map(({ averaged }) => averaged));
    if (fn in OF_TRADES) return OF_TRADES[fn](this.#tradesOf(feature));
    const quote = ledger.latestQuote();
    return quote ? OF_BOOK[fn](quote.book) : NULL;
  }

  #named(name: string): OracleFeature {
    const feature = this.#features.get(name);
    if (!feature) throw new Error(`There is no feature called ${JSON.stringify(name)}.`);
    return feature;
  }

  #ratio({ of = '', to = '', scale }: OracleFeature): Estimate {
    const longestUs = Math.max(this.#named(of).windowUs ?? -Infinity, this.#named(to).windowUs ?? -Infinity);
    if (this.#asOfUs - this.#ledger.clock.lowestUs < longestUs) return NULL;
    return quotient(this.estimate(of), this.estimate(to), scale);
  }

  #tradesOf(feature: OracleFeature): OracleTrade[] {
    const extent = `${feature.windowUs} ${feature.last}`;
    let trades = this.#tradesByExtent.get(extent);
    if (!trades) {
      const ledger = this.#ledger;
      const entries = feature.last
        ? ledger.lastTrades(feature.last)
        : ledger.tradesFrom(this.#startOf(feature));
      trades = entries.map((entry) => entry.standing()).filter((trade) => trade !== undefined);
      this.#tradesByExtent.set(extent, trades);
    }
    return trades;
  }

  #startOf({ windowUs = 0 }: OracleFeature): number {
    return this.#asOfUs - windowUs;
  }
}
