import { encodeText, SieveError, type IdReport, type SymbolReport } from '@ticksieve/engine';
import { REPARTITIONER_HOME, type TaskManager } from '../task/task-manager';
import { readFeaturesPage } from './features-page';
import type {
  ClaimVerdict,
  FeaturesPage,
  FeaturesQuery,
  Inspector,
  Owner,
  PartitionStatus,
  RuntimeStatus,
} from './inspection';
import { partitionOf } from '../partitioners';
import type { Recent } from './recent';
import type { TickProcessor } from '../task/tick-processor';

/** Answers questions about an instance. It changes nothing. */
export class Overview implements Inspector {
  protected readonly instanceId: string;
  protected readonly recent: Recent;
  /** Undefined until the topics are known. */
  protected manager: TaskManager | undefined;

  constructor(instanceId: string, recent: Recent) {
    this.instanceId = instanceId;
    this.recent = recent;
  }

  status(): RuntimeStatus {
    const { manager } = this;
    const count = manager?.context.membership.inGroup ? manager.profile.partitions : 0;
    return {
      instanceId: this.instanceId,
      ready: manager?.ready ?? false,
      partitions: Array.from({ length: count }, (_, partition) => this.#partition(partition)),
      ...this.recent.view(),
    };
  }

  locate(symbol: string): ReturnType<Inspector['locate']> {
    const context = this.manager?.context;
    if (!context?.membership.inGroup) return undefined;
    const { partitioner } = context.settings;
    const bytes = encodeText(symbol);
    const { partitions } = context.topology.source;
    const partition = partitionOf(partitioner, bytes, 0, bytes.length, partitions);
    return { partition, owner: this.#owner(partition) };
  }

  async describeSymbol(symbol: string): Promise<SymbolReport | undefined> {
    return this.#processorOf(symbol).lookUp((engine) => engine.describeSymbol(symbol));
  }

  async listFeatures(partition: number, query: FeaturesQuery): Promise<FeaturesPage> {
    const { manager } = this.#own({ partition, owner: this.#owner(partition) });
    const settings = manager.context.settings.engine;
    return processorAt(manager, partition).lookUp((engine) => readFeaturesPage(engine, settings, query));
  }

  async describeId(symbol: string, source: string, id: string): Promise<IdReport> {
    return this.#processorOf(symbol).lookUp((engine) => engine.describeId(symbol, source, id));
  }

  awaitVerdict(symbol: string, claim: string, timeoutMs: number): Promise<ClaimVerdict | undefined> {
    return this.#own(this.locate(symbol)).manager.context.claims.expect(claim, timeoutMs);
  }

  #own(place: ReturnType<Inspector['locate']>): { manager: TaskManager; partition: number } {
    if (!this.manager || !place) throw notReady('This instance has not joined its group yet');
    if (!place.owner?.local) {
      throw new SieveError(
        'retry',
        'not_owner',
        `Partition ${place.partition} is another instance's. Ask that one.`,
      );
    }
    return { manager: this.manager, partition: place.partition };
  }

  #processorOf(symbol: string): TickProcessor {
    const { manager, partition } = this.#own(this.locate(symbol));
    return processorAt(manager, partition);
  }

  #owner(partition: number): Owner | undefined {
    const assignment = this.manager?.context.membership.assignments.find(({ owned }) =>
      owned.includes(partition),
    );
    if (!assignment) return undefined;
    const { instanceId, httpAddress } = assignment.profile;
    return { instanceId, httpAddress, local: instanceId === this.instanceId };
  }

  #partition(partition: number): PartitionStatus {
    const { manager } = this;
    const assignments = manager?.context.membership.assignments ?? [];
    const task = manager?.processors.get(partition);
    const local = task && { ...task.status(), engine: task.stage?.stats() };
    const forwarding = partition === REPARTITIONER_HOME ? manager?.repartitioner?.status() : undefined;
    if (forwarding && local?.lag !== undefined) {
      local.lag += forwarding.lag ?? 0;
      local.trouble ??= forwarding.trouble;
    }
    return {
      partition,
      owner: this.#owner(partition),
      standbys: assignments
        .filter(({ standby }) => standby.includes(partition))
        .map(({ profile }) => profile.instanceId),
      local,
    };
  }
}

function processorAt(manager: TaskManager, partition: number): TickProcessor {
  const task = manager.processors.get(partition);
  const state = task?.status().state ?? 'moving';
  if (!task?.stage || state !== 'running') throw notReady(`Partition ${partition} is ${state}`);
  return task.stage;
}

function notReady(fault: string): SieveError {
  return new SieveError('retry', 'not_ready', `${fault}. Try again.`);
}
