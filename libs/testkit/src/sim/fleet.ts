import { SieveError } from '@ticksieve/engine';
import { stateTopicName, type RuntimeSettings } from '@ticksieve/runtime';
import { SESSION_MS } from './editions';
import { OPERATIONS, type Trap } from './process';
import type { SimDisk } from './sim-disk';
import type { Instance, World } from './world';

const TOMBSTONE_MS = 20_000;

interface Node {
  disk: SimDisk;
  instance: Instance | undefined;
  backup?: SimDisk['stores'];
}

/** A few machines that keep an instance running, and all that can go wrong with them. */
export class Fleet {
  /** Instances that stopped when they should not have. */
  readonly failures: unknown[] = [];
  faults = 0;
  /** An instance takes any of these each time that it starts. */
  editions: readonly RuntimeSettings[];
  /** Where set, it is put in place as soon as an instance stops and asks for `input.repartition`. */
  remedy: readonly RuntimeSettings[] | undefined;
  /** So many of the next instances to start are struck while they recover and catch up. */
  ambushes = 0;
  readonly #world: World;
  readonly #nodes: Node[];
  #healed = false;

  constructor(world: World, size: number, editions: readonly RuntimeSettings[]) {
    this.#world = world;
    this.editions = editions;
    this.#nodes = Array.from({ length: size }, () => ({ disk: world.newDisk(), instance: undefined }));
    for (const node of this.#nodes) this.#startAfter(node, world.chance.int(0, 300));
  }

  get instances(): Instance[] {
    return this.#nodes.flatMap(({ instance }) => (instance && !instance.process.dead ? [instance] : []));
  }

  get whole(): boolean {
    const { instances } = this;
    return (
      instances.length === this.#nodes.length &&
      instances.every(({ process, runtime }) => !process.frozen && runtime.status().ready)
    );
  }

  schedule(faults: number, overMs: number): void {
    const { chance, timeline } = this.#world;
    for (let left = faults; left > 0; left--) {
      timeline.after(chance.next() * overMs, () => this.#strike(chance.pick(this.#nodes)));
      timeline.after(chance.next() * overMs, () => this.#compact());
    }
  }

  heal(): void {
    this.#healed = true;
  }

  /** Restarts the instances that have another configuration. */
  rollOut(editions: readonly RuntimeSettings[]): void {
    this.editions = editions;
    // An instance that thaws late may still ask for the remedy, which must not undo this roll-out.
    if (this.remedy) this.remedy = editions;
    for (const { settings, runtime } of this.instances) if (!editions.includes(settings)) runtime.stop();
  }

  #strike(node: Node): void {
    const world = this.#world;
    const { chance, timeline } = world;
    const { instance } = node;
    if (!instance || instance.process.dead) return;
    const spanMs = chance.int(10, 3 * SESSION_MS);
    const blows = {
      kill: () => this.#kill(node, instance),
      killAgain: () => this.#kill(node, instance),
      stop: () => instance.runtime.stop(),
      freeze: () => instance.process.freeze(spanMs),
      freezeLong: () => instance.process.freeze(SESSION_MS + spanMs / 4),
      cutOff: () => (instance.process.cutOffUntilMs = timeline.nowMs + spanMs),
      rot: () => node.disk.rot(chance),
      registryDown: () => (world.registry.downUntilMs = timeline.nowMs + spanMs / 2),
      hurryRebalance: () => {
        instance.process.freeze(SESSION_MS / 2);
        this.#nodes.at(-1)?.instance?.runtime.stop();
        timeline.after(SESSION_MS / 3, () => world.broker.coordinator.completeJoin());
      },
    };
    const name = chance.pick(Object.keys(blows) as (keyof typeof blows)[]);
    const strike = (): undefined => {
      if (this.#healed || instance.process.dead) return;
      this.faults++;
      world.trace(`${node.disk.id} FAULT ${name}`);
      blows[name]();
    };
    if (chance.odds(0.3)) return strike();
    // Most faults are aimed at the moment around one step of the protocol.
    const mishap = chance.pick([
      undefined,
      undefined,
      undefined,
      'lose-request',
      'lose-answer',
      'delay',
    ] as const);
    const operation = chance.pick([...OPERATIONS, 'end', 'offsets'] as const);
    const spring: Trap['spring'] = () => {
      if (this.#healed) return undefined;
      if (mishap) {
        this.faults++;
        world.trace(`${node.disk.id} FAULT ${mishap} at ${operation}`);
      }
      if (!mishap || chance.odds(0.3)) timeline.after(chance.odds(0.5) ? 0 : 4 * chance.next(), strike);
      return mishap;
    };
    instance.process.trap = { operation, spring };
  }

  #kill(node: Node, instance: Instance): void {
    const world = this.#world;
    const { chance } = world;
    world.kill(instance);
    const { disk, backup } = node;
    const fates = {
      kept: () => (node.backup = disk.snapshot()),
      wiped: () => (node.disk = world.newDisk()),
      emptied: () => disk.stores.clear(),
      stale: () => (disk.stores = backup ?? disk.stores),
      rotten: () => disk.rot(chance),
      holed: () => disk.losePage(chance),
      shuffled: () => disk.shuffle(),
    };
    const fate = chance.odds(0.4) ? 'kept' : chance.pick(Object.keys(fates) as (keyof typeof fates)[]);
    world.trace(`${disk.id} is ${fate}`);
    fates[fate]();
    this.#startAfter(node, chance.odds(0.7) ? chance.int(1, 50) : chance.int(50, 2 * SESSION_MS));
  }

  #startAfter(node: Node, delayMs: number): void {
    const world = this.#world;
    node.instance = undefined;
    world.timeline.after(delayMs, () => {
      const instance = world.start(world.chance.pick(this.editions), node.disk);
      node.instance = instance;
      if (this.ambushes > 0) {
        this.ambushes--;
        world.timeline.after(world.chance.int(10, 150), () => this.#strike(node));
      }
      const restart = (): void => this.#startAfter(node, world.chance.int(1, SESSION_MS));
      instance.runtime.done.then(restart, (error: unknown) => {
        // A late join of a killed predecessor takes the static id back, and a freeze can outlast a stop.
        const expected =
          error instanceof SieveError && ['stop_timed_out', 'instance_fenced'].includes(error.code);
        if (expected || this.#mend(instance, error)) restart();
        else this.failures.push(error);
      });
    });
  }

  #mend({ settings }: Instance, error: unknown): boolean {
    const asked = error instanceof SieveError && error.message.includes('Set input.repartition: true');
    if (!asked || !this.remedy || settings.repartition) return false;
    if (this.editions !== this.remedy) this.ambushes += this.#world.chance.int(1, 4);
    this.editions = this.remedy;
    // New partitions stop every instance, and misrouted ticks only the one that reads them.
    if (settings.choice) this.rollOut(this.remedy);
    return true;
  }

  #compact(): void {
    const { broker, chance, editions, timeline } = this.#world;
    for (const log of broker.partitionsOf(stateTopicName(editions[0].app))) {
      log.compact(chance.int(0, 2 * log.end), timeline.nowMs - TOMBSTONE_MS);
    }
  }
}
