import type { Contender } from '../kafka/contender';
import { kafkaStreams } from '../kafka/peer';
import { timeSteadyLoad } from '../kafka/steady-load';
import { ticksieve } from '../kafka/ticksieve';
import type { Histogram } from '../measure/histogram';
import { median } from '../measure/statistics';
import type { Row, Session, Tables } from '../suite';

/** Shares from a half to 99.99%, evenly spaced on the plot's axis. */
const PLOTTED_SHARES = Array.from({ length: 38 }, (_, step) => 1 - 10 ** (-(step + 3) / 10));

interface Run {
  readonly commitEveryMs: number;
  readonly latencies: Histogram;
}

class Side {
  readonly #runs: Run[] = [];

  constructor(
    readonly contender: Contender,
    readonly intervalsMs: readonly number[],
  ) {}

  /** The interval with the lowest p99 in the sweep. */
  get bestMs(): number {
    const sweep = this.#runs.slice(0, this.intervalsMs.length);
    return sweep.sort((a, b) => a.latencies.quantileMs(0.99) - b.latencies.quantileMs(0.99))[0].commitEveryMs;
  }

  async run(session: Session, commitEveryMs: number): Promise<Row> {
    const ticksPerSecond = session.sized(20_000, 1000);
    const latencies = await timeSteadyLoad(session, this.contender, {
      ticksPerSecond,
      commitEveryMs,
      backlogTicks: session.sized(1_000_000, 2000),
      warmUpSeconds: session.sized(5, 0),
      timedSeconds: session.sized(10, 1),
    });
    this.#runs.push({ commitEveryMs, latencies });
    const row = { program: this.contender.name, ticksPerSecond, commitEveryMs };
    return session.note({ ...row, ...quantiles((share) => latencies.quantileMs(share)) });
  }

  /** The median over the runs at the best interval. */
  quantileMs(share: number): number {
    const runs = this.#runs.filter(({ commitEveryMs }) => commitEveryMs === this.bestMs);
    return median(runs.map(({ latencies }) => latencies.quantileMs(share)));
  }
}

function quantiles(quantileMs: (share: number) => number): Row {
  return { p50Ms: quantileMs(0.5), p99Ms: quantileMs(0.99), p999Ms: quantileMs(0.999) };
}

export async function latencySuite(session: Session): Promise<Tables> {
  const ours = new Side(ticksieve(session), session.sized([100, 10], [100]));
  const peer = new Side(kafkaStreams(session), session.sized([25, 10, 2], [25]));
  const sides = [ours, peer];
  const latencyRuns: Row[] = [];
  for (const side of sides) for (const ms of side.intervalsMs) latencyRuns.push(await side.run(session, ms));
  for (let round = 0; round < session.sized(2, 0); round++) {
    for (const side of sides) latencyRuns.push(await side.run(session, side.bestMs));
  }
  const ratio = (share: number): number => ours.quantileMs(share) / peer.quantileMs(share);
  return {
    latencyRuns,
    latency: sides.map((side) => ({
      program: side.contender.name,
      ticksPerSecond: latencyRuns[0].ticksPerSecond,
      commitEveryMs: side.bestMs,
      ...quantiles((share) => side.quantileMs(share)),
    })),
    latencyRatios: [{ p50: ratio(0.5), p99: ratio(0.99), p999: ratio(0.999) }],
    latencyCurve: PLOTTED_SHARES.map((share) => ({
      share,
      ...Object.fromEntries(sides.map((side) => [side.contender.name, side.quantileMs(share)])),
    })),
  };
}
