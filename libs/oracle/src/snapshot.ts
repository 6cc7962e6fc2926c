import { exactly, NULL, quotient } from './arithmetic';
import { passing, standingOf, termsOf, type Standing } from './fields';
import { aggregateOf, averageSpread, OF_BOOK, OF_TERMS, OF_TRADES } from './functions';
import { interpreterOf, type Scope } from './interpreter';
import { numberOf } from './language';
import type { Ledger } from './ledger';
import { sinceUs } from './local-time';
import type { Estimate, OracleFeature, Shown } from './model';

/** A symbol's features at one moment, each computed from scratch. No moment sees a tick timed after the clock. */
export class Snapshot {
  readonly #ledger: Ledger;
  readonly #features: ReadonlyMap<string, OracleFeature>;
  readonly #asOfUs: number;
  readonly #tick: Scope;
  readonly #tradesByExtent = new Map<string, Standing[]>();
  readonly #estimates = new Map<string, Estimate>();

  /** `tick` has the fields of the tick that caused the record. */
  constructor(ledger: Ledger, features: ReadonlyMap<string, OracleFeature>, asOfUs: number, tick: Scope) {
    this.#ledger = ledger;
    this.#features = features;
    this.#asOfUs = asOfUs;
    this.#tick = tick;
  }

  estimate(name: string): Estimate {
    const estimate = this.#estimates.get(name) ?? this.#compute(this.#named(name));
    this.#estimates.set(name, estimate);
    return estimate;
  }

  /** Where the feature's window starts, or -Infinity for one that has no start in time. */
  startOf({ windowUs = Infinity, since }: OracleFeature): number {
    return since ? sinceUs(since, this.#asOfUs) : this.#asOfUs - windowUs;
  }

  /** True where the feature reads a field that the tick lacks, itself or through other features. */
  lacksField(name: string): boolean {
    const feature = this.#features.get(name);
    return feature ? operandsOf(feature).some((each) => this.lacksField(each)) : this.#tick(name) === null;
  }

  #compute(feature: OracleFeature): Estimate {
    const { fn, aggregate, of = '', halfLifeUs = NaN } = feature;
    if (fn === 'ratio') return this.#ratio(feature);
    if (fn === 'expr') return this.#expression(feature);
    if (fn === 'avg_spread')
      return averageSpread(this.#ledger.quotesFrom(this.startOf(feature)).map(({ averaged }) => averaged));
    if (fn in OF_BOOK) return OF_BOOK[fn](this.#ledger.book(this.#asOfUs));
    const counted = passing(this.#tradesOf(feature), feature.where);
    if (fn in OF_TERMS) return OF_TERMS[fn](termsOf(counted, of), halfLifeUs);
    const trades = counted.map(({ trade }) => trade);
    return aggregate ? aggregateOf(aggregate, trades) : OF_TRADES[fn](trades);
  }

  #named(name: string): OracleFeature {
    const feature = this.#features.get(name);
    if (!feature) throw new Error(`There is no feature called ${JSON.stringify(name)}.`);
    return feature;
  }

  #ratio({ of = '', to = '', scale }: OracleFeature): Estimate {
    const longestUs = Math.max(this.#named(of).windowUs ?? -Infinity, this.#named(to).windowUs ?? -Infinity);
    if (this.#asOfUs - this.#ledger.clock.lowestUs < longestUs) return NULL;
    const [top, bottom] = [this.estimate(of), this.estimate(to)];
    if (!top.given && !bottom.given) return quotient(top, bottom, scale);
    const given = (shown: Shown): Estimate =>
      quotient(top.given?.(shown) ?? top, bottom.given?.(shown) ?? bottom, scale);
    return { ...quotient(top, bottom, scale), given };
  }

  #expression({ expr = '' }: OracleFeature): Estimate {
    const given = (shown: Shown): Estimate => {
      const scope: Scope = (name) => (this.#features.has(name) ? shown(name) : this.#tick(name));
      return exactly(numberOf(interpreterOf(expr).evaluate(scope)) ?? undefined);
    };
    return { ...given((name) => this.estimate(name).value), given };
  }

  #tradesOf(feature: OracleFeature): Standing[] {
    const startUs = this.startOf(feature);
    const extent = `${startUs} ${feature.last}`;
    let trades = this.#tradesByExtent.get(extent);
    if (!trades) {
      const ledger = this.#ledger;
      trades = standingOf(feature.last ? ledger.lastTrades(feature.last) : ledger.tradesFrom(startUs));
      this.#tradesByExtent.set(extent, trades);
    }
    return trades;
  }
}

/** The features and fields that a `ratio` or an `expr` is made of. */
export function operandsOf({ fn, of = '', to = '', expr = '' }: OracleFeature): readonly string[] {
  return fn === 'ratio' ? [of, to] : fn === 'expr' ? interpreterOf(expr).names : [];
}
