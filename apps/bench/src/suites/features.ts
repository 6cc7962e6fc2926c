import { QUOTE_FUNCTIONS, TRADE_FUNCTIONS } from '@ticksieve/engine';
import { runEngine, type EngineCase } from '../measure/engine-run';
import type { Row, Session, Tables } from '../suite';
import { SECOND_US, workload } from '../workload';

const LONG_WINDOW_US = 300 * SECOND_US;
const STREAM_SECONDS = 600;

type TimedFeature = NonNullable<EngineCase['features']>[number];

interface FeatureCase {
  readonly name: string;
  readonly windowed: boolean;
  features(windowUs: number): TimedFeature[];
}

const CASES: readonly FeatureCase[] = [
  { name: 'no feature', windowed: false, features: () => [] },
  ...[...TRADE_FUNCTIONS, 'avg_spread' as const, 'custom' as const].map((fn): FeatureCase => ({
    name: fn,
    windowed: true,
    features: (windowUs: number) => [{ name: 'timed', fn, windowUs } as TimedFeature],
  })),
  {
    name: 'ratio',
    windowed: true,
    features: (windowUs) => [
      { name: 'short', fn: 'volume', windowUs: windowUs / 10 },
      { name: 'long', fn: 'volume', windowUs },
      { name: 'timed', fn: 'ratio', of: 'short', to: 'long', scale: 10 },
    ],
  },
  ...QUOTE_FUNCTIONS.map((fn): FeatureCase => ({
    name: fn,
    windowed: false,
    features: () => [{ name: 'timed', fn }],
  })),
];
const TOY_CASES = ['distinct_parties', 'custom', 'ratio', 'mid'];

/** Each function alone, on ten busy symbols with quotes and amendments. Timing starts once the long window is full. */
export async function featuresSuite(session: Session): Promise<Tables> {
  const ticks = session.sized(1_200_000, 6000);
  const job: EngineCase = {
    stream: {
      ...workload('rising', ticks),
      ticksPerSecond: ticks / STREAM_SECONDS,
      symbols: 10,
      quoteShare: 0.2,
      amendmentShare: 0.01,
      parties: 1000,
    },
    horizonUs: LONG_WINDOW_US,
    warmUpTicks: Math.round(0.56 * ticks),
  };
  const features: Row[] = [];
  for (const timed of session.select(CASES.filter(({ name }) => !session.toy || TOY_CASES.includes(name)))) {
    const short = await runEngine(session, { ...job, features: timed.features(SECOND_US) });
    const long = timed.windowed
      ? await runEngine(session, { ...job, features: timed.features(LONG_WINDOW_US) })
      : undefined;
    features.push(
      session.note({
        function: timed.name,
        oneSecondTickNs: 1e9 / short.ticksPerSecond,
        fiveMinuteTickNs: long ? 1e9 / long.ticksPerSecond : null,
        costRatio: long ? short.ticksPerSecond / long.ticksPerSecond : null,
        hash: (long ?? short).hash,
      }),
    );
  }
  return { features };
}
