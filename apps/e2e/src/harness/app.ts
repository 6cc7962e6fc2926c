import { repartitionTopicName } from '@ticksieve/runtime';
import { readAll, uniqueName, withAdmin, type ReadRecord } from '@ticksieve/testkit';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CliProcess, PROGRAM } from './cli-process';
import { until } from './until';
import { ValueDecoder, type Decoded } from './value-decoder';

const ROLES = ['input', 'clean', 'features', 'events', 'rejected'] as const;

/** An app has `bars` where its settings have bars, and `latest` where they name it. */
export type Role = (typeof ROLES)[number] | 'bars' | 'latest';

/** Keys of the configuration file. Where two are laid over each other, their sections are merged. */
export type Settings = Readonly<Record<string, unknown>>;

interface Offsets {
  readonly committed: number;
  readonly end: number;
}

export interface Addresses {
  readonly brokers: readonly string[];
  readonly registryUrl: string;
}

/** One ticksieve app with topics and a directory of its own, and the processes started for it. */
export class App {
  readonly name = uniqueName('app');
  readonly dir = mkdtempSync(join(tmpdir(), 'ticksieve-app-'));
  readonly stateDir = join(this.dir, 'state');
  readonly topics: Readonly<Record<Role, string>>;
  readonly decoder: ValueDecoder;
  /** The build that runs the commands from now on. */
  program = PROGRAM;
  readonly #settings: Settings;
  readonly #processes: CliProcess[] = [];
  // Ctrl-C ends a tool through `process.exit`, where no `finally` runs.
  readonly #remove = (): void => rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
  #files = 0;

  constructor(
    readonly addresses: Addresses,
    settings: Settings = {},
  ) {
    const own = {
      app: this.name,
      kafka: { brokers: addresses.brokers },
      registry: { url: addresses.registryUrl },
      topics: Object.fromEntries(
        [...ROLES, ...(settings.bars ? ['bars'] : [])].map((role) => [role, `${this.name}.${role}`]),
      ),
      state: { dir: this.stateDir },
      http: { port: 0 },
    };
    this.#settings = overlay(own, settings);
    this.topics = this.#settings.topics as Record<Role, string>;
    this.decoder = new ValueDecoder(addresses.registryUrl);
    process.setMaxListeners(process.getMaxListeners() + 1).once('exit', this.#remove);
  }

  /** The topic that the tasks with state read. */
  get source(): string {
    const { repartition } = (this.#settings.input ?? {}) as Settings;
    return repartition ? repartitionTopicName(String(this.#settings.app)) : this.topics.input;
  }

  /** A second app with the same settings and input, and outputs of its own. */
  twin(): App {
    const topics = { input: this.topics.input };
    return new App(this.addresses, { ...this.#settings, app: uniqueName('twin'), topics, state: {} });
  }

  write(extension: string, content: string): string {
    const path = join(this.dir, `${this.#files++}.${extension}`);
    writeFileSync(path, content);
    return path;
  }

  start(args: readonly string[], changes: Settings = {}, onLine?: (line: string) => void): CliProcess {
    const config = this.write('yaml', JSON.stringify(overlay(this.#settings, changes)));
    const started = new CliProcess([...args, '--config', config], onLine, this.program);
    this.#processes.push(started);
    return started;
  }

  /** Runs a command that must succeed, and resolves with what it printed. */
  command(args: readonly string[], changes?: Settings): Promise<string> {
    return this.start(args, changes).succeeded();
  }

  catchUp(changes?: Settings): Promise<string> {
    return this.command(['run', '--until-caught-up'], changes);
  }

  createInput(numPartitions: number): Promise<void> {
    const topic = this.topics.input;
    return withAdmin(this.addresses.brokers, async (admin) => {
      await admin.createTopics({ topics: [{ topic, numPartitions }], waitForLeaders: false });
    });
  }

  /**
   * Returns the committed offsets by partition. It asks until it is answered, since a coordinator may be loading or
   * moving.
   */
  offsets(topic = this.topics.input): Promise<Offsets[]> {
    return until('the group offsets', () => this.#askOffsets(topic).catch(() => undefined));
  }

  #askOffsets(topic: string): Promise<Offsets[]> {
    return withAdmin(this.addresses.brokers, async (admin) => {
      const [{ partitions }] = await admin.fetchOffsets({
        groupId: String(this.#settings.app),
        topics: [topic],
      });
      const ends = (await admin.fetchTopicOffsets(topic)).sort((a, b) => a.partition - b.partition);
      return ends.map(({ partition, high }) => ({
        committed: Math.max(0, Number(partitions.find((each) => each.partition === partition)?.offset ?? 0)),
        end: Number(high),
      }));
    });
  }

  /**
   * Whether the app has caught up. By default that means with the input, and then with the repartition topic if there
   * is one.
   */
  async isCaughtUp(only?: string): Promise<boolean> {
    for (const topic of new Set(only ? [only] : [this.topics.input, this.source])) {
      if ((await this.offsets(topic)).some(({ committed, end }) => committed < end)) return false;
    }
    return true;
  }

  /** Committed records, read by kcat or the Java consumer. */
  records(role: Role, partition?: number): Promise<ReadRecord[]> {
    return readAll(this.addresses.brokers, this.topics[role], { partition });
  }

  async values(role: Role): Promise<Decoded[]> {
    const values: Decoded[] = [];
    for (const { value } of await this.records(role))
      values.push({ ...(await this.decoder.decode(value as Buffer)) });
    return values;
  }

  wipeState(): Promise<void> {
    return rm(this.stateDir, { recursive: true, force: true });
  }

  async dispose(): Promise<void> {
    await Promise.all(this.#processes.map((each) => each.end('SIGKILL')));
    process.off('exit', this.#remove);
    this.#remove();
  }
}

function overlay(base: Settings, changes: Settings): Settings {
  const isSection = (value: unknown): value is Settings =>
    typeof value === 'object' && value !== null && !Array.isArray(value);
  const merged = Object.entries(changes).map(([key, value]) => {
    const under = base[key];
    return [key, isSection(under) && isSection(value) ? { ...under, ...value } : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}
