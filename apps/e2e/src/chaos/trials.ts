import { DEFAULT_SETTINGS, type EngineSettings, type Tick } from '@ticksieve/engine';
import { TickGenerator } from '@ticksieve/generator';
import TICK_SCHEMA from '../../../../schemas/tick.avsc';
import type { Findings } from '../audit/findings';
import { compareWithMergedReplay } from '../audit/merged-replay';
import { auditByOracle } from '../audit/oracle-audit';
import type { App, Settings } from '../harness/app';
import { until } from '../harness/until';
import { avroEncoder } from '../harness/value-decoder';
import { Dice } from './dice';
import { TICKS_A_SECOND, TICKS_A_TRANSACTION, type Feed } from './load';
import { ACCOUNTS, MERGE_PARTITIONS, messagesOf, sendBacklog, VENUES, type MergeCase } from './merge-cases';

/** An app to put through a storm. */
export interface Trial {
  readonly name: string;
  readonly partitions: number;
  readonly settings: Settings;
  /** Each instance's own settings, by its name. */
  readonly instances: Readonly<Record<string, Settings>>;
  /** Called once the instances are ready. */
  openFeed(app: App, seed: number): Promise<Feed>;
  /** Resolves once all input is committed. `retire` stops the instances. */
  finish(app: App, retire: () => Promise<void>): Promise<void>;
  audit(app: App, findings: Findings): Promise<void>;
}

const ALERT = { name: 'buying', feature: 'pressure_1s', above: 0.6, clear: 0.2 };
const SELLS = "side == 'SELL'";
const CARRY = ['price', 'side', 'bid'];
const KEYED_ENGINE: EngineSettings = {
  ...DEFAULT_SETTINGS,
  horizonUs: 60e6,
  features: [
    ...DEFAULT_SETTINGS.features,
    { name: 'sold_10s', fn: 'volume', where: SELLS, windowUs: 10e6 },
    { name: 'slippage_10s', fn: 'avg', of: 'abs(price - (bid + ask) / 2)', windowUs: 10e6 },
    { name: 'premium', fn: 'expr', expr: 'floor(1e4 * (price / vwap_10s - 1))' },
  ],
  alerts: [ALERT],
  bars: [{ name: 'sold', everyUs: 1e6, graceUs: 1e5, where: SELLS }],
  quotes: { merge: 'best', maxAgeUs: 5e6 },
};

/** Settings of the engine as the configuration file has them, where `windowUs: 5` is `window: 5us`. */
function configured(settings: object = {}): Settings {
  return Object.fromEntries(
    Object.entries(settings).map(([key, value]) =>
      key.endsWith('Us') ? [key.slice(0, -2), `${value}us`] : [key, value],
    ),
  );
}

/** Avro ticks keyed by symbol, with duplicates, disorder, gaps, amendments and bad records. */
export const KEYED: Trial = {
  name: 'keyed by symbol',
  partitions: 6,
  settings: {
    features: KEYED_ENGINE.features.map(configured),
    alerts: [ALERT],
    bars: KEYED_ENGINE.bars?.map(configured),
    quotes: configured(KEYED_ENGINE.quotes),
    output: { carry: CARRY },
  },
  instances: { a: {}, b: { instanceId: 'b' }, c: { commit: { perPartition: true } } },
  async openFeed(app, seed) {
    const encode = await avroEncoder(app.addresses.registryUrl, app.topics.input, TICK_SCHEMA);
    const stream = new TickGenerator({
      seed,
      ticks: 1e8,
      symbols: 60,
      ticksPerSecond: TICKS_A_SECOND,
      quoteShare: 0.1,
      amendmentShare: 0.02,
      ids: 'random',
    })[Symbol.iterator]();
    return (aborts) => {
      const ticks = Array.from({ length: TICKS_A_TRANSACTION }, () => stream.next().value as Tick);
      const [first] = ticks;
      const conflicting = { ...first, event_time_us: first.event_time_us + 1 };
      const tooOld = { ...first, event_id: `old-${first.event_id}`, event_time_us: 1 };
      const messages = [...ticks, conflicting, tooOld].map((tick) => ({
        key: tick.symbol,
        value: encode(aborts ? { ...tick, event_id: `aborted-${tick.event_id}` } : tick),
      }));
      return [...messages, { key: first.symbol, value: Buffer.from('not a tick') }];
    };
  },
  async finish(app, retire) {
    await until('the group to catch up', () => app.isCaughtUp());
    await retire();
  },
  audit: (app, findings) => auditByOracle(app, KEYED_ENGINE, CARRY, findings),
};

/**
 * The storm begins with the case's backlog. Each later transaction adds 80 seconds of trades to one partition, so the
 * partitions drift far apart. The patience outlasts the run, so that the order is a backlog's throughout.
 */
function merged(feed: MergeCase): Trial {
  const instance = { workers: 2, input: { patience: '1h' } };
  return {
    name: feed.name,
    partitions: MERGE_PARTITIONS,
    settings: { ...feed.settings, idle: { every: 'off' } },
    instances: { a: instance, b: { ...instance, instanceId: 'b', commit: { perPartition: true } } },
    async openFeed(app, seed) {
      await sendBacklog(app, feed);
      const dice = new Dice(seed + 2);
      const reached = new Array<number>(MERGE_PARTITIONS).fill(feed.backlog);
      return (aborts) => {
        const partition = dice.between(0, MERGE_PARTITIONS);
        const from = reached[partition];
        reached[partition] += TICKS_A_TRANSACTION * MERGE_PARTITIONS;
        const messages = messagesOf(feed, partition, from, reached[partition]);
        return aborts ? messages : [...messages, { partition, value: 'not a tick' }];
      };
    },
    async finish(app, retire) {
      await retire();
      // With the default patience, the app also takes what lies beyond the end of the shortest partition.
      await app.catchUp();
    },
    audit: compareWithMergedReplay,
  };
}

export const REPARTITIONED: readonly Trial[] = [VENUES, ACCOUNTS].map(merged);
