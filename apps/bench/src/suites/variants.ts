import type { StreamOptions } from '@ticksieve/generator';
import { drain, type DrainFigures } from '../kafka/drain';
import { loadBacklog, type Backlog, type FeedFormat } from '../kafka/feed';
import { warmBrokerOn } from '../kafka/floor';
import { endOffsets, openLab } from '../kafka/lab';
import { BOTH_CORES, ticksieve, type Variant } from '../kafka/ticksieve';
import { alternate, sum } from '../measure/statistics';
import type { Row, Session, Tables } from '../suite';
import { expiringWorkload } from '../workload';

/** Three times the longest window, so that the windows are full and sliding for most of the run. */
const LONG_STREAM_SECONDS = 900;

const OTHER_FEATURES = [
  'volume',
  'net_volume',
  'open',
  'close',
  'high',
  'price_stddev',
  'realized_variance',
  'distinct_parties',
].map((fn) => ({ name: `${fn}_5m`, fn, window: '5m' }));

/** What real feeds need: prices in fixed point, a signed amount, and the maker's side in place of the aggressor's. */
const THREE_EXPRESSIONS = {
  price: { expr: 'price / 10000' },
  qty: { expr: 'abs(qty)' },
  side: { expr: "side == 'BUY' ? 'SELL' : 'BUY'" },
};

const BLOCK = 'qty >= 100';
const SIGNED_QTY = "side == 'BUY' ? qty : -qty";

/** What a risk team asks of a feed of trades, in the feature language. */
const RISK_FEATURES = [
  { name: 'block_volume_1m', fn: 'volume', window: '1m', where: BLOCK },
  { name: 'block_count_1m', fn: 'count', window: '1m', where: BLOCK },
  { name: 'block_vwap_1m', fn: 'vwap', window: '1m', where: BLOCK },
  { name: 'small_trades_10s', fn: 'count', window: '10s', where: 'qty < 20' },
  { name: 'bought_10s', fn: 'notional', window: '10s', where: "side == 'BUY'" },
  { name: 'sold_10s', fn: 'notional', window: '10s', where: "side == 'SELL'" },
  { name: 'avg_size_1m', fn: 'avg', of: 'qty', window: '1m' },
  { name: 'avg_value_100', fn: 'avg', of: 'price * qty', last: 100 },
  { name: 'flow_1s', fn: 'sum', of: SIGNED_QTY, window: '1s' },
  { name: 'largest_trade_1m', fn: 'max', of: 'price * qty', window: '1m' },
  { name: 'lowest_sale_1m', fn: 'min', of: 'price', window: '1m', where: "side == 'SELL'" },
  { name: 'smooth_price', fn: 'ewma', of: 'price', halfLife: '10s', window: '1m' },
  { name: 'day_position', fn: 'sum', of: SIGNED_QTY, since: '00:00', timeZone: 'UTC' },
  { name: 'day_vwap', fn: 'vwap', since: '00:00', timeZone: 'UTC' },
  { name: 'premium_bps', fn: 'expr', expr: '1e4 * (price / day_vwap - 1)' },
  { name: 'exposure', fn: 'expr', expr: 'abs(day_position) * smooth_price' },
];

type Loader = (session: Session) => Promise<Backlog>;

function loader(changes: (ticks: number) => Partial<StreamOptions>, format?: FeedFormat): Loader {
  return (session) => {
    const ticks = session.ticks ?? session.sized(2_400_000, 20_000);
    return loadBacklog(session, { ...expiringWorkload('random', ticks), ...changes(ticks) }, format);
  };
}

const TRADES = loader(() => ({}));

export interface VariantCase {
  readonly name: string;
  /** By default the workload's own trades. */
  readonly backlog?: Loader;
  readonly config?: object;
  /** Set for a case that is not run on the build that `--against` names. */
  readonly alone?: true;
}

const PLAIN: VariantCase = { name: 'the workload' };

const VARIANTS: readonly VariantCase[] = [
  PLAIN,
  { name: 'a mapping with three expressions', config: { input: { fields: THREE_EXPRESSIONS } }, alone: true },
  {
    name: '16 filtered or expression features, with bars',
    // A day's window needs a horizon of 25 hours.
    config: { features: RISK_FEATURES, bars: [{ name: 'm1', every: '1m' }], dedup: { horizon: '25h' } },
    alone: true,
  },
  { name: 'JSON input', backlog: loader(() => ({}), 'json'), config: { input: { format: 'json' } } },
  {
    name: 'Protobuf input',
    backlog: loader(() => ({}), 'protobuf'),
    config: { input: { format: 'protobuf' } },
    alone: true,
  },
  { name: 'JSON output', config: { output: { format: 'json' } } },
  { name: '40% quotes, 1% amendments', backlog: loader(() => ({ quoteShare: 0.4, amendmentShare: 0.01 })) },
  {
    name: 'other functions, 5-minute windows',
    backlog: loader((ticks) => ({ ticksPerSecond: ticks / LONG_STREAM_SECONDS, parties: 1000 })),
    config: { features: OTHER_FEATURES, dedup: { horizon: '5m' } },
  },
  { name: '10,000 symbols', backlog: loader(() => ({ symbols: 10_000 })) },
  { name: 'the default 1-hour horizon', config: { dedup: {} } },
  { name: 'lz4 output', config: { output: { compression: 'lz4' } } },
  { name: 'one worker', config: { workers: 1 }, alone: true },
  { name: 'emit: latest', config: { emit: 'latest' }, alone: true },
  { name: 'a transaction for each partition', config: { commit: { perPartition: true } }, alone: true },
];

/** Fails a build that leaves ticks out, since that would look like speed. */
async function timeVariant(
  session: Session,
  { name, backlog: load = TRADES, config }: VariantCase,
  build: Variant,
): Promise<DrainFigures> {
  const lab = await session.shared(openLab);
  const backlog = await session.shared(load);
  const contender = ticksieve(session, { ...build, config: { ...BOTH_CORES.config, ...config } });
  const { app, figures } = await drain(session, contender, backlog);
  const written = sum(await endOffsets(lab.log, app.topics.clean));
  await lab.remove(app);
  const { accepted } = backlog.counts;
  if (written < accepted)
    throw new Error(`${name}: ${accepted} ticks are distinct, but the clean topic ends at ${written}`);
  return figures;
}

/** All cases and builds take turns, since each is compared with the workload as well as with its other build. */
export async function variantsSuite(session: Session): Promise<Tables> {
  const cases = session.select(VARIANTS);
  const sides = cases.flatMap((variant) => [
    { variant, cli: undefined },
    ...(session.against === undefined || variant.alone ? [] : [{ variant, cli: session.against }]),
  ]);
  await warmBrokerOn(session, await session.shared(TRADES));
  const figures = await alternate(session.runs ?? 1, sides, ({ variant, cli }) =>
    timeVariant(session, variant, { cli }),
  );
  const figuresOf = (variant: VariantCase): DrainFigures[] =>
    figures.filter((_, index) => sides[index].variant === variant);
  const plain = figuresOf(PLAIN).at(0);
  const variants = cases.map((variant): Row => {
    const [ours, ...others] = figuresOf(variant);
    const other = others.at(0);
    return session.note({
      case: variant.name,
      ticksPerSecond: ours.ticksPerSecond,
      ...(plain && { ofTheWorkload: ours.ticksPerSecond / plain.ticksPerSecond }),
      peakResidentMb: ours.peakResidentMb,
      ticksPerCpuSecond: ours.ticksPerCpuSecond,
      ...(other && {
        otherBuildTicksPerCpuSecond: other.ticksPerCpuSecond,
        timesTheOther: ours.ticksPerCpuSecond / other.ticksPerCpuSecond,
      }),
    });
  });
  return { variants };
}
