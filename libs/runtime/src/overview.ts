import { encodeText, SieveError, type IdReport, type SymbolReport } from '@ticksieve/engine';
import { REPARTITIONER_HOME, type Crew } from './crew';
import type { ClaimVerdict, Inspector, Owner, PartitionStatus, RuntimeStatus } from './inspection';
import { partitionOf } from './partitioners';
import type { Recent } from './recent';
import type { Sieve } from './task/sieve';

/** Answers questions about an instance. It changes nothing. */
export class Overview implements Inspector {
  protected readonly instanceId: string;
  protected readonly recent: Recent;
  /** Undefined until the topics are known. */
  protected crew: Crew | undefined;

  constructor(instanceId: string, recent: Recent) {
    this.instanceId = instanceId;
    this.recent = recent;
  }

  status(): RuntimeStatus {
    const { crew } = this;
    const count = crew?.context.membership.inGroup ? crew.profile.partitions : 0;
    return {
      instanceId: this.instanceId,
      ready: crew?.ready ?? false,
      partitions: Array.from({ length: count }, (_, partition) => this.#partition(partition)),
      ...this.recent.view(),
    };
  }

  locate(symbol: string): ReturnType<Inspector['locate']> {
    const context = this.crew?.context;
    if (!context?.membership.inGroup) return undefined;
    const { partitioner } = context.settings;
    const bytes = encodeText(symbol);
    const { partitions } = context.topology.source;
    const partition = partitionOf(partitioner, bytes, 0, bytes.length, partitions);
    return { partition, owner: this.#owner(partition) };
  }

  async describeSymbol(symbol: string): Promise<SymbolReport | undefined> {
    return this.#sieveOf(symbol).lookUp((engine) => engine.describeSymbol(symbol));
  }

  async describeId(symbol: string, source: string, id: string): Promise<IdReport> {
    return this.#sieveOf(symbol).lookUp((engine) => engine.describeId(symbol, source, id));
  }

  awaitVerdict(symbol: string, claim: string, timeoutMs: number): Promise<ClaimVerdict | undefined> {
    return this.#own(symbol).crew.context.claims.expect(claim, timeoutMs);
  }

  #own(symbol: string): { crew: Crew; partition: number } {
    const place = this.locate(symbol);
    if (!this.crew || !place) throw notReady('This instance has not joined its group yet');
    if (!place.owner?.local) {
      throw new SieveError(
        'retry',
        'not_owner',
        `Partition ${place.partition} is another instance's. Ask that one.`,
      );
    }
    return { crew: this.crew, partition: place.partition };
  }

  #sieveOf(symbol: string): Sieve {
    const { crew, partition } = this.#own(symbol);
    const task = crew.sieves.get(partition);
    const state = task?.status().state ?? 'moving';
    if (!task?.stage || state !== 'running') throw notReady(`Partition ${partition} is ${state}`);
    return task.stage;
  }

  #owner(partition: number): Owner | undefined {
    const duties = this.crew?.context.membership.roster.find(({ owned }) => owned.includes(partition));
    if (!duties) return undefined;
    const { instanceId, httpAddress } = duties.profile;
    return { instanceId, httpAddress, local: instanceId === this.instanceId };
  }

  #partition(partition: number): PartitionStatus {
    const { crew } = this;
    const roster = crew?.context.membership.roster ?? [];
    const task = crew?.sieves.get(partition);
    const local = task && { ...task.status(), engine: task.stage?.stats() };
    const forwarding = partition === REPARTITIONER_HOME ? crew?.repartitioner?.status() : undefined;
    if (forwarding && local?.lag !== undefined) {
      local.lag += forwarding.lag ?? 0;
      local.trouble ??= forwarding.trouble;
    }
    return {
      partition,
      owner: this.#owner(partition),
      standbys: roster
        .filter(({ standby }) => standby.includes(partition))
        .map(({ profile }) => profile.instanceId),
      local,
    };
  }
}

function notReady(fault: string): SieveError {
  return new SieveError('retry', 'not_ready', `${fault}. Try again.`);
}
