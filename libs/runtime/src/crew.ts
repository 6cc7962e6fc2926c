import { Context, type Setup } from './context';
import type { Scope } from './flow/scope';
import type { Member } from './group/membership';
import type { Duties, Profile } from './group/roster';
import type { OutputEncoder } from './ports/codec';
import type { Place } from './ports/probe';
import { Standby } from './state/standby';
import { forwardJob } from './task/forwarder';
import type { Stage } from './task/pump';
import { sieveJob, type Sieve } from './task/sieve';
import { Task, type Job } from './task/task';

/**
 * The tasks and standbys of one instance, kept in step with its duties. Partition number n stands for
 * that partition of the source and, under `input.repartition`, for the input partitions that are n modulo the count.
 */
export class Crew implements Member {
  readonly profile: Profile;
  readonly context: Context;
  /** By source partition. */
  readonly sieves = new Map<number, Task<Sieve>>();
  /** By input partition. */
  readonly forwarders = new Map<number, Task>();
  readonly #standbys = new Map<number, Standby>();
  readonly #scope: Scope;
  readonly #encoder: OutputEncoder;
  #inputPartitions: number;
  #duties: Duties | undefined;
  /** Given up in this generation, and no longer claimed. */
  #released: readonly number[] = [];
  #stopping = false;

  constructor(scope: Scope, setup: Setup, encoder: OutputEncoder) {
    this.profile = setup.profile;
    this.#scope = scope;
    this.#encoder = encoder;
    this.#inputPartitions = setup.topology.input.partitions;
    this.context = new Context(scope, setup, this);
  }

  get tasks(): Task[] {
    return [...this.sieves.values(), ...this.forwarders.values()];
  }

  get ready(): boolean {
    return (
      this.#duties !== undefined &&
      !this.#stopping &&
      this.tasks.every((task) => task.status().state !== 'restoring')
    );
  }

  holdings(): ReturnType<Member['holdings']> {
    return {
      owned: (this.#duties?.owned ?? []).filter((partition) => !this.#released.includes(partition)),
      warm: [...this.#standbys].filter(([, standby]) => standby.warm).map(([partition]) => partition),
      stored: this.context.stores.partitions,
    };
  }

  places(owned: readonly number[]): Place[] {
    const { input, source } = this.context.topology;
    return [
      ...owned.map((partition) => ({ topic: source.name, partition })),
      ...this.#inputsOf(owned).map((partition) => ({ topic: input.name, partition })),
    ];
  }

  assigned(duties: Duties | undefined): void {
    const { lanes, probe } = this.context;
    this.#duties = duties;
    this.#released = [];
    if (duties) {
      probe.log('info', 'Assigned', { partitions: duties.owned.join(), standbys: duties.standby.join() });
      this.context.divideMemory(duties.owned.length);
      lanes.beginGeneration();
      // Ends whatever a predecessor under this instance id left open, even with no partition to work on.
      lanes.sharedIfOpen();
    }
    this.#reconcile();
    this.#reportWarm();
  }

  inputGrew(partitions: number): void {
    if (partitions <= this.#inputPartitions) return;
    this.#inputPartitions = partitions;
    this.#reconcile();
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
    const { input, source } = this.context.topology;
    const { owned = [], release = [], standby = [] } = this.#duties ?? {};
    const kept = this.#stopping ? [] : owned.filter((partition) => !release.includes(partition));
    for (const task of this.tasks) {
      const number = task.place.partition % source.partitions;
      if (!owned.includes(number)) task.drop();
      else if (!kept.includes(number)) task.release();
    }
    for (const partition of kept) this.#start(this.sieves, source.name, partition, sieveJob(this.#encoder));
    for (const partition of this.#inputsOf(kept)) {
      this.#start(this.forwarders, input.name, partition, forwardJob(this.#encoder));
    }
    this.#keepStandbys(this.#stopping ? [] : standby.filter((partition) => partition < source.partitions));
    const working = this.tasks.some(({ place }) => release.includes(place.partition % source.partitions));
    if (release.length > this.#released.length && !working && !this.#stopping) {
      this.#released = release;
      this.context.membership.rejoin();
    }
  };

  /** A task that is still ending keeps its place, and its successor starts when it has gone. */
  #start<S extends Stage>(tasks: Map<number, Task<S>>, topic: string, partition: number, job: Job<S>): void {
    if (tasks.has(partition)) return;
    const task = new Task(this.context, this.#scope, { topic, partition }, job);
    tasks.set(partition, task);
    task.done.then(() => tasks.delete(partition)).then(this.#reconcile, this.#scope.end);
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
    const awaited = this.#duties?.awaited ?? [];
    const warm = awaited.length > 0 && awaited.every((partition) => this.#standbys.get(partition)?.warm);
    if (warm) this.context.membership.rejoin();
  };

  #inputsOf(owned: readonly number[]): number[] {
    const { input, source } = this.context.topology;
    const all = Array.from(
      { length: input === source ? 0 : this.#inputPartitions },
      (_, partition) => partition,
    );
    return all.filter((partition) => owned.includes(partition % source.partitions));
  }
}
