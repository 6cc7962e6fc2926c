import { audit, type Audit } from '../kafka/audit';
import type { Contender } from '../kafka/contender';
import { drain, timeDrain, type DrainFigures } from '../kafka/drain';
import { BACKLOGS } from '../kafka/feed';
import { floor, warmBroker } from '../kafka/floor';
import { openLab, type App } from '../kafka/lab';
import { kafkaStreams, peerOptions } from '../kafka/peer';
import { BOTH_CORES, openSink, TELEMETRY_OFF, ticksieve } from '../kafka/ticksieve';
import { alternate } from '../measure/statistics';
import type { Session, Tables } from '../suite';
import { ID_KINDS, type IdKind } from '../workload';

/** By contender, the apps that drained the random ids last and were killed. The recovery suite restarts them. */
export async function killedApps(): Promise<Map<string, App>> {
  return new Map();
}

const OURS = 'ticksieve';
const PEER = 'Kafka Streams';
const SILENT = 'telemetry off';
const FLOOR = 'floor';

interface Case {
  readonly name: string;
  readonly ids: IdKind;
  readonly program: string;
  readonly contender: Contender;
}

type Result = DrainFigures & { readonly ids: IdKind; readonly program: string };
type AuditRow = Audit & Pick<Result, 'ids' | 'program'>;

function casesOf(session: Session, ids: IdKind): Case[] {
  const contenders = {
    [OURS]: ticksieve(session, BOTH_CORES),
    [PEER]: kafkaStreams(session),
    ...(ids === 'random' && { [SILENT]: ticksieve(session, TELEMETRY_OFF), [FLOOR]: floor(session) }),
  };
  return Object.entries(contenders).map(([program, contender]) => ({
    name: `${program}, ${ids} ids`,
    ids,
    program,
    contender,
  }));
}

class Drains {
  readonly runs: Result[] = [];
  readonly audits: AuditRow[] = [];
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  async run({ ids, program, contender }: Case, last: boolean): Promise<Result> {
    const session = this.#session;
    const backlog = await session.shared(BACKLOGS[ids]);
    const { app, figures } = await drain(session, contender, backlog);
    const result = session.note({ ids, program, ...figures });
    this.runs.push(result);
    const compared = last && (program === OURS || program === PEER);
    if (compared && session.audit) this.#keep({ ids, program, ...(await audit(session, app, backlog)) });
    if (compared && ids === 'random') (await session.shared(killedApps)).set(program, app);
    else await (await session.shared(openLab)).remove(app);
    return result;
  }

  #keep(row: AuditRow): void {
    this.audits.push(this.#session.note(row));
    if (this.audits.some(({ ids, cleanHash }) => ids === row.ids && cleanHash !== row.cleanHash))
      throw new Error(`the two clean topics differ, with ${row.ids} ids`);
  }
}

/** Each result of ticksieve with the other program's for the same ids, where both were run. */
function pairedWith(other: string, results: readonly Result[]): [Result, Result][] {
  return results
    .filter(({ program }) => program === OURS)
    .flatMap((ours) =>
      results
        .filter(({ ids, program }) => ids === ours.ids && program === other)
        .map((theirs): [Result, Result] => [ours, theirs]),
    );
}

/**
 * The programs' requests differ from the floor's, and the broker spends a twelfth of the machine on compiling its code
 * again when it first sees them. So each program drains once before any is timed.
 */
async function warmBrokerFor(session: Session, cases: readonly Case[]): Promise<void> {
  await session.shared(warmBroker);
  for (const name of session.sized([OURS, PEER], [])) {
    const first = cases.find(({ program }) => program === name);
    if (first === undefined) continue;
    const backlog = await session.shared(BACKLOGS[first.ids]);
    session.note({ warming: name, ...(await timeDrain(session, first.contender, backlog)) });
  }
}

export async function drainSuite(session: Session): Promise<Tables> {
  const kinds = session.sized<readonly IdKind[]>(ID_KINDS, ['random']);
  const cases = session.select(kinds.flatMap((ids) => casesOf(session, ids)));
  await warmBrokerFor(session, cases);
  const drains = new Drains(session);
  const results: Result[] = [];
  for (const kind of kinds) {
    const sides = cases.filter(({ ids }) => ids === kind);
    const rounds = session.runs ?? session.sized(3, 1);
    results.push(...(await alternate(rounds, sides, (side, last) => drains.run(side, last))));
  }
  const bytesExported = (await session.shared(openSink)).bytes;
  return {
    drainRuns: drains.runs,
    drain: results,
    drainRatios: pairedWith(PEER, results).map(([ours, peer]) => ({
      ids: ours.ids,
      throughput: ours.ticksPerSecond / peer.ticksPerSecond,
      perCpuSecond: ours.ticksPerCpuSecond / peer.ticksPerCpuSecond,
      memory: ours.peakResidentMb / peer.peakResidentMb,
    })),
    audits: drains.audits,
    telemetry: pairedWith(SILENT, results).map(([on, off]) => ({
      rateLostPercent: 100 * (1 - on.ticksPerSecond / off.ticksPerSecond),
      cpuAddedPercent: 100 * (off.ticksPerCpuSecond / on.ticksPerCpuSecond - 1),
      bytesExported,
    })),
    peerSettings: [{ ...peerOptions() }],
  };
}
