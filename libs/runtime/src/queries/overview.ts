import { encodeText, SieveError, type IdSearch, type SymbolReport } from '@ticksieve/engine';
import { addCounts } from '../counts';
import type { Host } from '../ports/host';
import { KafkaWatch } from './kafka-watch';
import type { LagWatch } from './lag-watch';
import type { Task } from '../task/task';
import { REPARTITIONER_HOME, type TaskManager } from '../task/task-manager';
import { readFeaturesPage } from './features-page';
import type {
  ClaimVerdict,
  FeaturesPage,
  FeaturesQuery,
  Inspector,
  Owner,
  PartitionFindings,
  PartitionStatus,
  RuntimeStatus,
} from './inspection';
import { partitionOf } from '../partitioners';
import type { Recent } from './recent';
import type { TickProcessor } from '../task/tick-processor';

/** Less than another instance waits for this one's status. */
const FINDINGS_WAIT_MS = 1_000;

type LocalStatus = NonNullable<PartitionStatus['local']>;

/** Answers questions about an instance. It changes nothing. */
export class Overview implements Inspector {
  readonly instanceId: string;
  protected readonly recent: Recent;
  protected readonly kafka: KafkaWatch;
  /** Both are undefined until the topics are known. */
  protected manager: TaskManager | undefined;
  protected lags: LagWatch | undefined;
  readonly #host: Host;

  constructor(instanceId: string, recent: Recent, host: Host) {
    this.instanceId = instanceId;
    this.recent = recent;
    this.kafka = new KafkaWatch(host, () => this.manager?.context.membership.confirmedAtMs ?? -Infinity);
    this.#host = host;
  }

  status(): RuntimeStatus {
    const { manager } = this;
    const count = manager?.context.membership.inGroup ? manager.profile.partitions : 0;
    const kafkaSilentMs = this.kafka.silentMs;
    return {
      instanceId: this.instanceId,
      ready: manager?.ready === true && kafkaSilentMs === undefined,
      kafkaSilentMs,
      partitions: Array.from({ length: count }, (_, partition) => this.#partition(partition)),
      ...this.recent.view(),
    };
  }

  findings(): Promise<PartitionFindings[]> {
    const answers: PartitionFindings[] = [];
    const asked = [...(this.manager?.processors ?? [])].map(async ([partition, { stage }]) => {
      if (stage) answers.push({ partition, ...(await stage.findings()) });
    });
    return new Promise((resolve) => {
      const answer = (): void => resolve([...answers]);
      const cancel = this.#host.after(FINDINGS_WAIT_MS, answer);
      void Promise.allSettled(asked).then(cancel).then(answer);
    });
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

  async describeId(symbol: string, source: string | undefined, id: string): Promise<IdSearch | undefined> {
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
    let local: LocalStatus | undefined = task && { ...this.#statusOf(task), engine: task.stage?.stats() };
    if (local && partition === REPARTITIONER_HOME && manager?.context.settings.repartition)
      local = withRepartitioner(local, manager.repartitioner && this.#statusOf(manager.repartitioner));
    return {
      partition,
      owner: this.#owner(partition),
      standbys: assignments
        .filter(({ standby }) => standby.includes(partition))
        .map(({ profile }) => profile.instanceId),
      local,
    };
  }

  #statusOf(task: Task): LocalStatus {
    return { ...task.status(), lag: this.kafka.silentMs === undefined ? this.lags?.lagOf(task) : undefined };
  }
}

/** The repartitioner's figures are added to its home partition's. A sum is unknown where a part of it is. */
function withRepartitioner(home: LocalStatus, repartitioner: LocalStatus | undefined): LocalStatus {
  const { lag, counts, trouble } = repartitioner ?? {};
  return {
    ...home,
    lag: home.lag === undefined || lag === undefined ? undefined : home.lag + lag,
    counts: home.counts && counts && addCounts(home.counts, counts),
    trouble: home.trouble ?? trouble,
  };
}

function processorAt(manager: TaskManager, partition: number): TickProcessor {
  const task = manager.processors.get(partition);
  const state = task?.status().state ?? 'moving';
  if (!task?.stage) throw notReady(`Partition ${partition} is ${state}`);
  return task.stage;
}

function notReady(fault: string): SieveError {
  return new SieveError('retry', 'not_ready', `${fault}. Try again.`);
}
