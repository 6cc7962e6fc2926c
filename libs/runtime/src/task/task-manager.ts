import { Context, type Setup } from '../context';
import type { Scope } from '../flow/scope';
import type { Member } from '../group/membership';
import type { MemberAssignment, Profile } from '../group/assignment';
import type { OutputEncoder } from '../ports/codec';
import type { TopicPartition } from '../ports/probe';
import { repartitionJob } from '../repartition/repartitioner';
import { RouteAgreement } from '../routing/agreement';
import { Standby } from '../changelog/standby';
import { processorJob, type TickProcessor } from './tick-processor';
import { Task } from './task';
import { partitionsOf, sourcesOf, type Topic } from '../topology';

/** Under `input.repartition`, the owner of this partition also reads all of the input. */
export const REPARTITIONER_HOME = 0;

/** The tasks and standbys of one instance, kept in step with its assignment. */
export class TaskManager implements Member {
  readonly profile: Profile;
  readonly context: Context;
  /** By source partition. */
  readonly processors = new Map<number, Task<TickProcessor>>();
  repartitioner: Task | undefined;
  readonly #standbys = new Map<number, Standby>();
  readonly #scope: Scope;
  readonly #encoder: OutputEncoder;
  readonly #agreement: RouteAgreement;
  /** Every partition of every input topic. */
  #inputs: readonly TopicPartition[];
  #assignment: MemberAssignment | undefined;
  /** Given up in this generation, and no longer claimed. */
  #released: readonly number[] = [];
  /** Reported as owned until the first assignment, so that a change of route moves none from those who await verdicts. */
  #inherited: readonly number[];
  #stopping = false;

  constructor(scope: Scope, setup: Setup, encoder: OutputEncoder, inherited: readonly number[]) {
    this.#inherited = inherited;
    this.profile = setup.profile;
    this.#scope = scope;
    this.#encoder = encoder;
    this.#inputs = setup.topology.inputs.flatMap(partitionsOf);
    this.context = new Context(scope, setup, this);
    this.#agreement = new RouteAgreement(scope, this.context, this.#reconcile);
  }

  get tasks(): Task[] {
    return [...this.processors.values(), ...(this.repartitioner ? [this.repartitioner] : [])];
  }

  get ready(): boolean {
    return (
      this.#assignment !== undefined &&
      !this.#stopping &&
      this.#agreement.mayWork &&
      this.tasks.every((task) => task.status().state !== 'restoring')
    );
  }

  inputsOf(task: Task): readonly TopicPartition[] {
    return task === this.repartitioner
      ? this.#inputs
      : sourcesOf(this.context.topology, task.place.partition);
  }

  holdings(): ReturnType<Member['holdings']> {
    return {
      owned: (this.#assignment?.owned ?? this.#inherited).filter(
        (partition) => !this.#released.includes(partition),
      ),
      warm: [...this.#standbys].filter(([, standby]) => standby.warm).map(([partition]) => partition),
      stored: this.context.stores.partitions,
    };
  }

  places(owned: readonly number[]): TopicPartition[] {
    const { settings, topology } = this.context;
    const forwarded = settings.repartition && owned.includes(REPARTITIONER_HOME) ? this.#inputs : [];
    return [...owned.flatMap((partition) => sourcesOf(topology, partition)), ...forwarded];
  }

  assigned(assignment: MemberAssignment | undefined): void {
    const { producers, probe } = this.context;
    this.#assignment = assignment;
    this.#released = this.#inherited = [];
    this.#agreement.review(assignment !== undefined);
    if (this.#scope.ended) return;
    if (assignment) {
      probe.log('info', 'Assigned', {
        partitions: assignment.owned.join(),
        standbys: assignment.standby.join(),
      });
      this.context.memory.divide(assignment.owned.length);
      producers.beginGeneration();
      // Ends whatever a predecessor under this instance id left open, even with no partition to work on.
      producers.sharedIfOpen();
    }
    this.#reconcile();
    this.#reportWarm();
  }

  /** The repartitioner starts again if there are new partitions to read. */
  noteInputs(topics: readonly Topic[]): void {
    const inputs = topics.flatMap(partitionsOf);
    if (inputs.length <= this.#inputs.length) return;
    this.#inputs = inputs;
    this.repartitioner?.release();
  }

  /** Every partition commits and checkpoints. */
  async stop(): Promise<void> {
    this.#stopping = true;
    this.#reconcile();
    await Promise.all(this.tasks.map((task) => task.done));
  }

  /** Call after the scope has ended. */
  async closed(): Promise<void> {
    await Promise.allSettled([...this.tasks, ...this.#standbys.values()].map(({ done }) => done));
  }

  readonly #reconcile = (): void => {
    if (this.#scope.ended) return;
    const { source } = this.context.topology;
    const { owned = [], release = [], standby = [] } = this.#assignment ?? {};
    const idle = this.#stopping || !this.#agreement.mayWork;
    const kept = idle ? [] : owned.filter((partition) => !release.includes(partition));
    for (const task of this.tasks) {
      if (!owned.includes(task.place.partition)) task.drop();
      else if (!kept.includes(task.place.partition)) task.release();
    }
    for (const partition of kept) this.#startProcessor(partition);
    if (kept.includes(REPARTITIONER_HOME)) this.#keepRepartitioner();
    this.#keepStandbys(this.#stopping ? [] : standby.filter((partition) => partition < source.partitions));
    const working = this.tasks.some(({ place }) => release.includes(place.partition));
    if (release.length > this.#released.length && !working && !this.#stopping) {
      this.#released = release;
      this.context.membership.rejoin();
    }
  };

  /** A task that is still ending keeps its place, and its successor starts when it has gone. */
  #startProcessor(partition: number): void {
    if (this.processors.has(partition)) return;
    const place = { topic: this.context.topology.source.name, partition };
    const task = new Task(this.context, this.#scope, place, processorJob(this.#encoder));
    this.processors.set(partition, task);
    task.done.then(() => this.processors.delete(partition)).then(this.#reconcile, this.#scope.end);
  }

  #keepRepartitioner(): void {
    const { membership, settings } = this.context;
    // A member of release 0.1.0 forwards a part of the input by itself, so a repartitioner beside it would write
    // those records twice.
    if (!membership.assignments.every(({ profile }) => profile.oneRepartitioner))
      return this.repartitioner?.drop();
    if (!settings.repartition || this.repartitioner) return;
    const task = new Task(
      this.context,
      this.#scope,
      this.#inputs[0],
      repartitionJob(this.#inputs, this.#encoder),
    );
    this.repartitioner = task;
    task.done.then(() => (this.repartitioner = undefined)).then(this.#reconcile, this.#scope.end);
  }

  #keepStandbys(partitions: readonly number[]): void {
    for (const [partition, standby] of this.#standbys) {
      if (partitions.includes(partition)) continue;
      standby.drop();
      this.#standbys.delete(partition);
    }
    for (const partition of partitions) {
      if (this.#standbys.has(partition)) continue;
      const standby = new Standby(this.context, this.#scope, partition, this.#reportWarm);
      this.#standbys.set(partition, standby);
      standby.done.catch(this.#scope.end);
    }
  }

  readonly #reportWarm = (): void => {
    const awaited = this.#assignment?.awaited ?? [];
    const warm = awaited.length > 0 && awaited.every((partition) => this.#standbys.get(partition)?.warm);
    if (warm) this.context.membership.rejoin();
  };
}
