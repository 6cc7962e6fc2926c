import type { Contender } from '../kafka/contender';
import { kafkaStreams, type PeerOptions } from '../kafka/peer';
import { timeSteadyLoad } from '../kafka/steady-load';
import { ticksieve } from '../kafka/ticksieve';
import type { Histogram } from '../measure/histogram';
import { median } from '../measure/statistics';
import type { Row, Session, Tables } from '../suite';
import { describeChange } from './tune';

/** Shares from a half to 99.99%, evenly spaced on the plot's axis. */
const PLOTTED_SHARES = Array.from({ length: 38 }, (_, step) => 1 - 10 ** (-(step + 3) / 10));

const OUR_INTERVALS_MS = [100, 10];
/** What drains fastest has long pauses, so the peer is also tried with a concurrent collector and fewer transactions. */
const LOW_PAUSE: Partial<PeerOptions> = { collector: 'Z', threads: 1, store: 'memory', youngMb: 0 };
const PEER_SETUPS: readonly (readonly [commitEveryMs: number, Partial<PeerOptions>])[] = [
  [10, {}],
  [25, LOW_PAUSE],
  [10, LOW_PAUSE],
  [2, LOW_PAUSE],
];

function quantiles(quantileMs: (share: number) => number): Row {
  return { p50Ms: quantileMs(0.5), p99Ms: quantileMs(0.99), p999Ms: quantileMs(0.999) };
}

/** One program with one choice of settings, and its runs. */
class Setup {
  readonly #runs: Histogram[] = [];

  constructor(
    readonly session: Session,
    readonly contender: Contender,
    readonly commitEveryMs: number,
    readonly change = '',
  ) {}

  get #ticksPerSecond(): number {
    return this.session.sized(20_000, 1000);
  }

  async run(): Promise<Row> {
    const { session } = this;
    const latencies = await timeSteadyLoad(session, this.contender, {
      ticksPerSecond: this.#ticksPerSecond,
      commitEveryMs: this.commitEveryMs,
      backlogTicks: session.sized(1_000_000, 2000),
      warmUpSeconds: session.sized(8, 0),
      timedSeconds: session.sized(10, 1),
    });
    this.#runs.push(latencies);
    return session.note(this.describe((share) => latencies.quantileMs(share)));
  }

  /** The median over the runs so far. */
  readonly quantileMs = (share: number): number => median(this.#runs.map((run) => run.quantileMs(share)));

  describe(quantileMs = this.quantileMs): Row {
    const { contender, change, commitEveryMs } = this;
    return {
      program: contender.name,
      change,
      ticksPerSecond: this.#ticksPerSecond,
      commitEveryMs,
      ...quantiles(quantileMs),
    };
  }
}

export async function latencySuite(session: Session): Promise<Tables> {
  const sides = [
    OUR_INTERVALS_MS.map((ms) => new Setup(session, ticksieve(session), ms)),
    PEER_SETUPS.map(
      ([ms, change]) => new Setup(session, kafkaStreams(session, change), ms, describeChange(change)),
    ),
  ].map((setups) => session.sized(setups, setups.slice(0, 1)));
  const latencyRuns: Row[] = [];
  for (const setup of sides.flat()) latencyRuns.push(await setup.run());

  const best = sides.map((setups) => setups.toSorted((a, b) => a.quantileMs(0.99) - b.quantileMs(0.99))[0]);
  for (const setup of session.sized([...best, ...best], [])) latencyRuns.push(await setup.run());

  const ratio = (share: number): number => best[0].quantileMs(share) / best[1].quantileMs(share);
  return {
    latencyRuns,
    latency: best.map((setup) => setup.describe()),
    latencyRatios: [{ p50: ratio(0.5), p99: ratio(0.99), p999: ratio(0.999) }],
    latencyCurve: PLOTTED_SHARES.map((share) => ({
      share,
      ...Object.fromEntries(best.map((setup) => [setup.contender.name, setup.quantileMs(share)])),
    })),
  };
}
