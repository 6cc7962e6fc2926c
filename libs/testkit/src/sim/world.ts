import { decodeText, encodeText } from '@ticksieve/engine';
import {
  encodeHeaders,
  partitionOf,
  repartitionTopicName,
  SILENT_PROBE,
  startRuntime,
} from '@ticksieve/runtime';
import type { Counts, Runtime, RuntimePorts, RuntimeSettings } from '@ticksieve/runtime';
import { Broker } from './broker';
import { Chance } from './chance';
import { SIM_SETTINGS, TOPICS } from './editions';
import type { Outcome } from './partition-log';
import type { Producers } from './plot';
import { Process } from './process';
import {
  LIST_ENCODER,
  SIM_ENCODER,
  simDecoder,
  witnessed,
  type SimRegistry,
  type SimTick,
} from './sim-codec';
import { SimDisk } from './sim-disk';
import { SimLog } from './sim-log';
import { START_MS, Timeline } from './timeline';

const REPARTITION_TOPIC = repartitionTopicName(SIM_SETTINGS.app);

export type SimPorts = RuntimePorts & { readonly host: Process; readonly log: SimLog };

/** One run of the shipped runtime. */
export interface Instance {
  readonly process: Process;
  readonly disk: SimDisk;
  readonly settings: RuntimeSettings;
  readonly runtime: Runtime;
  /** Set when it has ended by itself. */
  ending?: { readonly counts?: Counts; readonly error?: unknown };
}

export interface WorldOptions {
  readonly seed?: number;
  readonly partitions?: number;
  /** Input topics besides the first. */
  readonly moreInputs?: readonly string[];
  readonly editions?: readonly RuntimeSettings[];
  /** Records may hold lists of ticks. */
  readonly lists?: boolean;
  readonly producers?: Producers;
  /** Stands between the runtime and its ports. */
  readonly tamper?: (ports: SimPorts, settings: RuntimeSettings) => RuntimePorts;
  readonly trace?: (line: string) => void;
}

export interface Place {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
}

export interface Sending {
  readonly topic?: string;
  readonly partition?: number;
  readonly timestampMs?: number;
  readonly headers?: Readonly<Record<string, string>>;
  readonly transaction?: Outcome;
}

/** A simulated cluster, and the instances that run against it. */
export class World {
  readonly timeline = new Timeline();
  readonly chance: Chance;
  readonly broker: Broker;
  readonly registry: SimRegistry = { downUntilMs: 0 };
  /** The configurations that instances were started with. */
  readonly editions: RuntimeSettings[];
  readonly inputs: readonly string[];
  readonly lists: boolean;
  readonly producers: Producers | undefined;
  /** For each recovery, the labels of the merged ticks that it ran again, in order. */
  readonly reruns: string[][] = [];
  readonly #options: WorldOptions;
  #disks = 0;
  #sent = 0;
  #turns = 0;

  constructor(options: WorldOptions = {}) {
    this.#options = options;
    this.lists = options.lists ?? false;
    this.producers = options.producers;
    this.editions = [...(options.editions ?? [SIM_SETTINGS])];
    this.chance = new Chance(options.seed ?? 1);
    this.broker = new Broker(this.timeline, this.chance);
    this.inputs = [TOPICS.input, ...(options.moreInputs ?? [])];
    for (const topic of this.inputs)
      this.broker.createTopic(topic, options.partitions ?? 2, { 'max.message.bytes': '16000' });
  }

  /** Some edition has bars, expressions and latest values. */
  get hasLanguage(): boolean {
    return this.editions.some(({ barsTopic }) => barsTopic !== undefined);
  }

  newDisk(): SimDisk {
    return new SimDisk(`disk${++this.#disks}`);
  }

  trace(line: string): void {
    this.#options.trace?.(`${(this.timeline.nowMs - START_MS).toFixed(1).padStart(8)} ${line}`);
  }

  /** The ports of a new process. */
  portsFor(settings: RuntimeSettings, disk = this.newDisk()): SimPorts {
    const host = new Process(this.timeline, this.chance);
    if (!this.editions.includes(settings)) this.editions.push(settings);
    const log: RuntimePorts['probe']['log'] = (_, message, fields) =>
      this.trace(`${disk.id} ${message} ${JSON.stringify(fields ?? {})}`);
    const taken = new Map<string, number>();
    return {
      host,
      log: new SimLog(host, this.broker, { edition: this.editions.indexOf(settings), taken }),
      disk: disk.mount(host),
      probe: this.#options.trace ? { ...SILENT_PROBE, log } : SILENT_PROBE,
      decoder: (mapping, review) => {
        const decoder = simDecoder(mapping, host, this.registry, this.lists);
        // A task's own decoder is given no options, and that of its recovery is.
        if (!review) return witnessed(decoder, this.inputs, (label) => taken.set(label, ++this.#turns));
        const rerun: string[] = [];
        this.reruns.push(rerun);
        return witnessed(decoder, this.inputs, (label) => rerun.push(label));
      },
      encoder: () => (this.lists ? LIST_ENCODER : SIM_ENCODER),
    };
  }

  start(settings = this.editions[0], disk = this.newDisk()): Instance {
    const ports = this.portsFor(settings, disk);
    this.trace(`${disk.id} starts edition ${this.editions.indexOf(settings)}`);
    const runtime = startRuntime(settings, this.#options.tamper?.(ports, settings) ?? ports);
    const instance: Instance = { process: ports.host, disk, settings, runtime };
    const end = (ending: Instance['ending']): void => {
      instance.ending = ending;
      instance.process.dead = true;
    };
    runtime.done.then(
      (counts) => end({ counts }),
      (error: unknown) => end({ error }),
    );
    return instance;
  }

  kill({ process, disk }: Instance): void {
    process.dead = true;
    disk.crash(this.chance);
  }

  homeOf(symbol: string, topic = TOPICS.input, partitioner = this.editions[0].partitioner): number {
    const key = encodeText(symbol);
    return partitionOf(partitioner, key, 0, key.length, this.broker.partitionsOf(topic).length);
  }

  /** Appends an input record. Its header makes it differ from every other. */
  send(tick: SimTick | SimTick[] | string, sending: Sending = {}): Place {
    const symbol = typeof tick === 'string' || Array.isArray(tick) ? '' : tick.symbol;
    const {
      topic = TOPICS.input,
      partition = this.homeOf(symbol, topic),
      timestampMs = Math.ceil(this.timeline.nowMs),
    } = sending;
    const record = {
      key: symbol ? encodeText(symbol) : null,
      value: encodeText(typeof tick === 'string' ? tick : JSON.stringify(tick)),
      headers: new Uint8Array(encodeHeaders({ n: String(++this.#sent), ...sending.headers }).buffer),
      timestampMs,
    };
    return {
      topic,
      partition,
      offset: this.broker.partitionsOf(topic)[partition].append(record, sending.transaction),
    };
  }

  /** The committed values of one partition of a topic, or of all. */
  read<T>(topic: string, partition?: number): T[] {
    const logs = this.broker.partitionsOf(topic).filter((_, index) => index === (partition ?? index));
    return logs.flatMap((log) =>
      log.committed().map(({ value }) => JSON.parse(value ? decodeText(value) : 'null') as T),
    );
  }

  /** True when the group has committed all of its input. */
  get caughtUp(): boolean {
    const { broker } = this;
    const done = (topic: string): boolean =>
      broker
        .partitionsOf(topic)
        .every(({ end }, partition) => broker.offsetOf(topic, partition)?.offset === end);
    // An instance may create the repartition topic and die, before the others choose a partitioner.
    const unused = broker.partitionsOf(REPARTITION_TOPIC).every(({ end }) => end === 0);
    return broker.quiet && this.inputs.every(done) && (unused || done(REPARTITION_TOPIC));
  }

  /** Lets virtual time run until the promise settles. */
  async finish<T>(work: Promise<T>, limitMs = 60_000): Promise<T> {
    let settled = false;
    const note = (): void => void (settled = true);
    work.then(note, note);
    if (!(await this.timeline.run(limitMs, () => settled)))
      throw new Error(`still waiting after ${limitMs} ms`);
    return work;
  }
}
