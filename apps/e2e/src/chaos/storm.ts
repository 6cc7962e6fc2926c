import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../harness/until';
import { FAULTS, type Fault, type Scene } from './faults';
import type { Instance } from './instance';

const FAULTS_A_WAVE = 6;
const LONGEST_PAUSE_MS = 1200;
const RECOVERY_MS = 120_000;
const MOST_MISSES = 10;

/**
 * Strikes in waves of overlapping faults. After each wave every partition has to commit again, so that a
 * stall fails the run and the next wave hits a group at work.
 */
export class Storm {
  /** The faults that took effect, by name. */
  readonly landed = new Map<string, number>();
  readonly #stage: Omit<Scene, 'instance'>;
  readonly #instances: readonly Instance[];
  readonly #report: (line: string) => void;
  readonly #busy = new Map<Instance | Fault['target'], Promise<void>>();
  /** Each kind comes once before chance takes over, so that a short run has them all. */
  readonly #owed = new Set(FAULTS);
  #struck = 0;
  #misses = 0;

  constructor(
    stage: Omit<Scene, 'instance'>,
    instances: readonly Instance[],
    report: (line: string) => void,
  ) {
    this.#stage = stage;
    this.#instances = instances;
    this.#report = report;
  }

  async run(faults: number): Promise<void> {
    const remaining = (): number => faults + this.#misses - this.#struck;
    while (remaining() > 0) {
      this.#strike(await until('something to strike', () => this.#choose(remaining())));
      await sleep(this.#stage.dice.between(0, LONGEST_PAUSE_MS));
      if (remaining() === 0) await Promise.all(this.#busy.values());
      if (this.#misses > MOST_MISSES) throw new Error('too many faults could not be made to happen');
      if (this.#struck % FAULTS_A_WAVE === 0 || remaining() === 0) await this.#everyPartitionCommits();
    }
  }

  #freeInstances(): Instance[] {
    return this.#instances.filter((each) => each.isUp && !this.#busy.has(each));
  }

  #choose(remaining: number): Fault | undefined {
    const isFree = ({ target }: Fault): boolean =>
      target === 'instance' ? this.#freeInstances().length > 0 : !this.#busy.has(target);
    const owed = [...this.#owed].filter(isFree);
    const choices = owed.length > 0 || remaining <= this.#owed.size ? owed : FAULTS.filter(isFree);
    // The quick faults would otherwise crowd out those whose instances are still starting.
    if (choices.length === 0 || (owed.length === 0 && this.#freeInstances().length === 0)) return undefined;
    return this.#stage.dice.pick(choices.flatMap((fault) => Array<Fault>(fault.weight).fill(fault)));
  }

  #strike(fault: Fault): void {
    const instance = this.#stage.dice.pick(this.#freeInstances());
    const target = fault.target === 'instance' ? instance : fault.target;
    const label = `${++this.#struck}: ${fault.name}${target === instance ? `, instance ${instance.name}` : ''}`;
    this.#report(label);
    this.#owed.delete(fault);
    const striking = fault.strike({ ...this.#stage, instance }).then(
      () => void this.landed.set(fault.name, (this.landed.get(fault.name) ?? 0) + 1),
      (error: Error) => {
        this.#misses++;
        this.#report(`${label} does not count: ${error.message}`);
      },
    );
    this.#busy.set(
      target,
      striking.finally(() => this.#busy.delete(target)),
    );
  }

  async #everyPartitionCommits(): Promise<void> {
    const { app } = this.#stage;
    for (const topic of new Set([app.topics.input, app.source])) {
      const before = await app.offsets(topic);
      // A partition of the repartition topic may get no symbol at all.
      const advanced = async (): Promise<boolean> =>
        (await app.offsets(topic)).every(
          ({ committed, end }, partition) =>
            committed > before[partition].committed || (topic !== app.topics.input && committed >= end),
        );
      await until(`every partition of ${topic} to commit again`, advanced, RECOVERY_MS, 400);
    }
  }
}
