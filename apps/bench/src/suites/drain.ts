import { audit } from '../kafka/audit';
import type { Contender } from '../kafka/contender';
import { drain, timeDrain, type DrainFigures } from '../kafka/drain';
import { BACKLOGS } from '../kafka/feed';
import { openLab, type App } from '../kafka/lab';
import { kafkaStreams, peerOptions } from '../kafka/peer';
import { BOTH_CORES, openSink, TELEMETRY_OFF, ticksieve } from '../kafka/ticksieve';
import { medians } from '../measure/statistics';
import type { Row, Session, Tables } from '../suite';
import { ID_KINDS, type IdKind } from '../workload';

/** By contender, the apps that drained the random ids last and were killed. The recovery suite restarts them. */
export async function killedApps(): Promise<Map<string, App>> {
  return new Map();
}

class Comparison {
  readonly tables = {
    drainRuns: [] as Row[],
    drain: [] as Row[],
    drainRatios: [] as Row[],
    audits: [] as Row[],
    telemetry: [] as Row[],
  };
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  async compare(ids: IdKind): Promise<void> {
    const session = this.#session;
    const sides = [ticksieve(session, BOTH_CORES), kafkaStreams(session)];
    const runs: DrainFigures[][] = [[], []];
    const silentRuns: DrainFigures[] = [];
    const rounds = session.sized(3, 1);
    for (let round = 1; round <= rounds; round++) {
      if (ids === 'random') silentRuns.push(await this.#runWithoutTelemetry(ids));
      for (const [side, contender] of sides.entries())
        runs[side].push(await this.#run(contender, ids, round === rounds));
    }
    const [ourAudit, peerAudit] = this.tables.audits.slice(-2);
    if (ourAudit.cleanHash !== peerAudit.cleanHash)
      throw new Error(`the two clean topics differ, with ${ids} ids`);

    const [ours, peer] = runs.map((figures) => medians(figures));
    this.tables.drain.push(
      { ids, program: sides[0].name, ...ours },
      { ids, program: sides[1].name, ...peer },
    );
    this.tables.drainRatios.push({
      ids,
      throughput: ours.ticksPerSecond / peer.ticksPerSecond,
      perCpuSecond: ours.ticksPerCpuSecond / peer.ticksPerCpuSecond,
      memory: ours.peakResidentMb / peer.peakResidentMb,
    });
    if (silentRuns.length > 0) await this.#priceTelemetry(ours, medians(silentRuns));
  }

  async #run(contender: Contender, ids: IdKind, last: boolean): Promise<DrainFigures> {
    const session = this.#session;
    const backlog = await session.shared(BACKLOGS[ids]);
    const { app, figures } = await drain(session, contender, backlog);
    const program = contender.name;
    this.tables.drainRuns.push(session.note({ ids, program, ...figures }));
    if (last)
      this.tables.audits.push(session.note({ ids, program, ...(await audit(session, app, backlog)) }));
    if (last && ids === 'random') (await session.shared(killedApps)).set(program, app);
    else await (await session.shared(openLab)).remove(app);
    return figures;
  }

  async #runWithoutTelemetry(ids: IdKind): Promise<DrainFigures> {
    const session = this.#session;
    const figures = await timeDrain(
      session,
      ticksieve(session, TELEMETRY_OFF),
      await session.shared(BACKLOGS[ids]),
    );
    this.tables.drainRuns.push(session.note({ ids, program: 'ticksieve, telemetry off', ...figures }));
    return figures;
  }

  async #priceTelemetry(on: DrainFigures, off: DrainFigures): Promise<void> {
    this.tables.telemetry.push({
      onTicksPerSecond: on.ticksPerSecond,
      offTicksPerSecond: off.ticksPerSecond,
      rateLostPercent: 100 * (1 - on.ticksPerSecond / off.ticksPerSecond),
      cpuAddedPercent: 100 * (off.ticksPerCpuSecond / on.ticksPerCpuSecond - 1),
      bytesExported: (await this.#session.shared(openSink)).bytes,
    });
  }
}

export async function drainSuite(session: Session): Promise<Tables> {
  const comparison = new Comparison(session);
  const kinds = session.sized<readonly IdKind[]>(ID_KINDS, ['random']);
  for (const { name } of session.select(kinds.map((ids) => ({ name: ids })))) await comparison.compare(name);
  return { ...comparison.tables, peerSettings: [{ ...peerOptions() }] };
}
