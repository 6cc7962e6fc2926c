import { type Contender, DEFAULT_LAUNCH } from '../kafka/contender';
import { kafkaStreams, type PeerOptions } from '../kafka/peer';
import { type SteadyResult, timeSteadyLoad } from '../kafka/steady-load';
import { ticksieve } from '../kafka/ticksieve';
import type { Row, Session, Tables } from '../suite';
import { describeChange } from './tune';

/** Shares from a half to 99.99%, evenly spaced on the plot's axis. */
const PLOTTED_SHARES = Array.from({ length: 38 }, (_, step) => 1 - 10 ** (-(step + 3) / 10));

const RATES = [2000, 20_000];
/** What drains fastest has long pauses, so the peer is also tried with a concurrent collector and fewer transactions. */
const LOW_PAUSE: Partial<PeerOptions> = { collector: 'Z', threads: 1, store: 'memory', youngMb: 0 };
const PEER_SETUPS: readonly (readonly [commitEveryMs: number, Partial<PeerOptions>])[] = [
  [10, {}],
  [25, LOW_PAUSE],
  [10, LOW_PAUSE],
  [2, LOW_PAUSE],
];

/** One program with one choice of settings, at one rate. */
interface Case {
  readonly name: string;
  readonly contender: Contender;
  readonly ticksPerSecond: number;
  readonly commitEveryMs: number;
  readonly change: string;
}

type Run = Case & SteadyResult;

function casesAt(session: Session, ticksPerSecond: number): Case[] {
  const ours = {
    name: `ticksieve ${ticksPerSecond}`,
    contender: ticksieve(session),
    commitEveryMs: DEFAULT_LAUNCH.commitEveryMs,
    change: '',
  };
  const peers = PEER_SETUPS.map(([commitEveryMs, change]) => ({
    name: `peer ${ticksPerSecond} ${commitEveryMs}ms ${change === LOW_PAUSE ? 'low-pause' : 'drain'}`,
    contender: kafkaStreams(session, change),
    commitEveryMs,
    change: describeChange(change),
  }));
  return [ours, ...session.sized(peers, peers.slice(0, 1))].map((each) => ({ ...each, ticksPerSecond }));
}

function describe(run: Run): Row {
  const { contender, change, ticksPerSecond, commitEveryMs, committed, uncommitted } = run;
  return {
    program: contender.name,
    change,
    ticksPerSecond,
    commitEveryMs,
    p50Ms: committed.quantileMs(0.5),
    p99Ms: committed.quantileMs(0.99),
    p999Ms: committed.quantileMs(0.999),
    uncommittedP50Ms: uncommitted.quantileMs(0.5),
    uncommittedP99Ms: uncommitted.quantileMs(0.99),
    appCores: run.appCores,
    brokerCores: run.brokerCores,
  };
}

/** Each program's run with the lowest p99, in the order in which the programs ran. */
function bestOf(runs: readonly Run[]): Run[] {
  const ranked = runs.toSorted((a, b) => a.committed.quantileMs(0.99) - b.committed.quantileMs(0.99));
  const programs = new Set(runs.map(({ contender }) => contender.name));
  return [...programs].flatMap((name) => ranked.find(({ contender }) => contender.name === name) ?? []);
}

function compare([ours, peer]: readonly Run[]): Row {
  const ratio = (share: number): number =>
    ours.committed.quantileMs(share) / peer.committed.quantileMs(share);
  return {
    ticksPerSecond: ours.ticksPerSecond,
    p50: ratio(0.5),
    p99: ratio(0.99),
    p999: ratio(0.999),
    cpu: (ours.appCores + ours.brokerCores) / (peer.appCores + peer.brokerCores),
  };
}

export async function latencySuite(session: Session): Promise<Tables> {
  const rates = session.sized(RATES, [1000]);
  const runs: Run[] = [];
  for (const each of session.select(rates.flatMap((rate) => casesAt(session, rate)))) {
    const result = await timeSteadyLoad(session, each.contender, {
      ticksPerSecond: each.ticksPerSecond,
      commitEveryMs: each.commitEveryMs,
      backlogTicks: session.sized(1_000_000, 2000),
      warmUpSeconds: session.sized(8, 0),
      timedSeconds: session.sized(60, 1),
    });
    runs.push({ ...each, ...result });
    session.note(describe({ ...each, ...result }));
  }

  const best = rates.map((rate) => bestOf(runs.filter(({ ticksPerSecond }) => ticksPerSecond === rate)));
  const plotted = best.findLast((sides) => sides.length > 0) ?? [];
  return {
    latencyRuns: runs.map(describe),
    latency: best.flat().map(describe),
    latencyRatios: best.filter((sides) => sides.length === 2).map(compare),
    latencyCurve: PLOTTED_SHARES.map((share) => ({
      share,
      ...Object.fromEntries(plotted.map((run) => [run.contender.name, run.committed.quantileMs(share)])),
    })),
  };
}
