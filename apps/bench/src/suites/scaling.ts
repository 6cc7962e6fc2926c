import { DEFAULT_SETTINGS, type FeatureSpec } from '@ticksieve/engine';
import { compareEngines, type EngineCase } from '../measure/engine-run';
import type { Row, Session, Tables } from '../suite';
import { HORIZON_US, SECOND_US, workload } from '../workload';

const HOUR_US = 3600 * SECOND_US;
const SPREAD_FUNCTIONS = [
  'count',
  'volume',
  'notional',
  'net_volume',
  'vwap',
  'pressure',
  'open',
  'high',
  'low',
  'close',
] as const;

interface Comparison {
  readonly name: string;
  /** The most that a tick may cost in the second case, as a multiple of its cost in the first. */
  readonly limit: number;
  readonly jobs: readonly [EngineCase, EngineCase];
}

function over(windowUs: number): FeatureSpec[] {
  return DEFAULT_SETTINGS.features.map((feature) =>
    'windowUs' in feature ? { ...feature, windowUs } : feature,
  );
}

const SUMMED_FUNCTIONS = SPREAD_FUNCTIONS.slice(0, 5);

/** Ways to have a thousand features, each of which gives the feature at an index. */
const MIXES: Readonly<Record<string, (index: number) => Omit<FeatureSpec, 'name'>>> = {
  '1,000 features against 16': (index) => ({
    fn: SPREAD_FUNCTIONS[index % 10],
    windowUs: 100_000 * (1 + Math.floor(index / 10)),
  }),
  '1,000 features on 500 windows against 16': (index) => ({
    fn: index % 2 === 0 ? 'vwap' : 'count',
    windowUs: 20_000 * (1 + Math.floor(index / 2)),
  }),
  '1,000 features under 1,000 filters against 16': (index) => ({
    fn: SUMMED_FUNCTIONS[index % 5],
    windowUs: index % 2 === 0 ? SECOND_US : 10 * SECOND_US,
    where: `qty > ${index / 5}`,
  }),
};

function comparisons(million: number): Comparison[] {
  const job = (
    ticks: number,
    stream: EngineCase['stream'] = {},
    rest: Partial<EngineCase> = {},
  ): EngineCase => ({
    stream: { ...workload('random', ticks), ...stream },
    horizonUs: HORIZON_US,
    warmUpTicks: million / 5,
    ...rest,
  });
  // At 1,000 distinct ticks a second, the hour is full after 4 million records.
  const slowFeed = (windowUs: number): EngineCase =>
    job(
      6 * million,
      { ticksPerSecond: million / 1000 },
      { horizonUs: HOUR_US, features: over(windowUs), warmUpTicks: 4 * million },
    );
  const ordered = (newestFirst: boolean): EngineCase =>
    job(3 * million, { newestFirst, disorderShare: 0, gapShare: 0 });
  return [
    {
      name: '1-hour windows against 1-second ones',
      limit: 1.5,
      jobs: [slowFeed(SECOND_US), slowFeed(HOUR_US)],
    },
    { name: 'newest first against in order', limit: 1.5, jobs: [ordered(false), ordered(true)] },
    { name: 'ten times the ticks', limit: 1, jobs: [job(3 * million), job(30 * million)] },
    {
      name: '100,000 symbols against 1,000',
      limit: 100,
      jobs: [job(3 * million), job(3 * million, { symbols: 100_000 })],
    },
    ...Object.entries(MIXES).map(([name, mix]): Comparison => {
      const features = Array.from(
        { length: 1000 },
        (_, index) => ({ ...mix(index), name: `feature_${index}` }) as FeatureSpec,
      );
      return { name, limit: 1000 / 16, jobs: [job(million), job(million, {}, { features })] };
    }),
  ];
}

export async function scalingSuite(session: Session): Promise<Tables> {
  const scaling: Row[] = [];
  for (const { name, limit, jobs } of session.select(comparisons(session.sized(1_000_000, 5000)))) {
    const [base, scaled] = await compareEngines(session, jobs);
    scaling.push(
      session.note({
        case: name,
        baseTickNs: 1e9 / base.ticksPerSecond,
        scaledTickNs: 1e9 / scaled.ticksPerSecond,
        costRatio: base.ticksPerSecond / scaled.ticksPerSecond,
        limit,
        peakResidentMb: scaled.peakResidentMb,
        hash: scaled.hash,
      }),
    );
  }
  return { scaling };
}
