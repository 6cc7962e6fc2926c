import { extraFieldsOf } from '@ticksieve/codec';
import {
  carriedFields,
  SettingError,
  type CarriedField,
  type EngineSettings,
  type FilterKind,
  type MemoryBudget,
} from '@ticksieve/engine';
import type { LogSettings } from '@ticksieve/kafka';
import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { barsTopicOf } from './bars-topic';
import { Connections, type HttpSettings, type RegistryConnection } from './connections';
import { ConfigDocument, configError, type Environment } from './document';
import { engineSettings } from './engine-settings';
import { entriesIn, inputsOf, type Input } from './inputs';
import { overlay } from './overlay';
import { problemsOf, wordIssue, type Problem } from './problems';
import { configSchema, type ConfigFile } from './schema';

export type { HttpSettings, Input, RegistryConnection };

const MOST_PROBLEMS_SHOWN = 10;
/** The variable whose YAML is laid over the file's. */
const OVERRIDES = 'TICKSIEVE_OVERRIDES';

/**
 * The loaded configuration. It holds secrets, so never print it. It also holds functions, so a worker thread loads its
 * own.
 */
export interface Config extends Pick<
  ConfigFile,
  'app' | 'instanceId' | 'workers' | 'standbys' | 'topics' | 'output' | 'emit' | 'log'
> {
  /** `topics.bars`, where there are bars. */
  readonly barsTopic: string | undefined;
  readonly kafka: LogSettings;
  readonly registry: RegistryConnection;
  readonly http: HttpSettings;
  /** The first input, whose topic is `topics.input`. All inputs have its routing. */
  readonly input: Input;
  /** One for each topic, in the order of the file, and with `input` among them. */
  readonly inputs: readonly Input[];
  /** Every mapping in the order of the file, which is how files are read. */
  readonly entries: readonly Input[];
  readonly engine: EngineSettings;
  /** The fields of `output.carry`. */
  readonly carry: readonly CarriedField[];
  /** The budget of the whole process, which its engines share. */
  readonly budget: MemoryBudget;
  readonly filter: FilterKind;
  /** The absolute path of the state directory. */
  readonly stateDir: string;
  readonly sessionTimeoutMs: number;
  readonly commitEveryMs: number;
  readonly commitMinIntervalMs: number;
  readonly commitPerPartition: boolean;
  /** Infinity when refreshes are off. */
  readonly idleEveryUs: number;
  /** Infinity when no symbol retires. */
  readonly retireAfterUs: number;
}

/** With no path, every setting has its default. */
export async function loadConfig(path?: string): Promise<Config> {
  return parseConfig(await readConfigText(path), path);
}

export async function readConfigText(path?: string): Promise<string> {
  if (path === undefined) return '';
  return readFile(path, 'utf8').catch((error: Error) => {
    throw configError(`cannot read the configuration: ${error.message}`, error);
  });
}

export async function parseConfig(
  source: string,
  path = 'configuration',
  environment: Environment = process.env,
): Promise<Config> {
  const document = new ConfigDocument(source, path, environment);
  const overrides = new ConfigDocument(environment[OVERRIDES] ?? '', OVERRIDES, environment);
  const located = ({ path, text }: Problem): string =>
    `${(overrides.has(path) ? overrides : document).locate(path)}: ${text}`;
  const result = configSchema.safeParse(
    overrides.isEmpty ? document.value : overlay(document.value, overrides.value),
    { error: wordIssue, jitless: true },
  );
  if (!result.success)
    throw configError(problemsOf(result.error.issues).slice(0, MOST_PROBLEMS_SHOWN).map(located).join('\n'));
  return configOf(result.data, dirname(resolve(path))).catch((error: unknown) => {
    throw error instanceof SettingError
      ? configError(located({ path: error.place, text: error.message }), error)
      : error;
  });
}

async function configOf(file: ConfigFile, directory: string): Promise<Config> {
  const entries = entriesIn(file);
  const inputs = inputsOf(entries);
  const input = inputs.find(({ topic }) => topic === file.topics.input) ?? inputs[0];
  const topics = { ...file.topics, input: input.topic };
  const engine = await engineSettings(file, directory, extraFieldsOf(entries));
  if (topics.latest !== undefined && engine.features.length === 0)
    throw configError('topics.latest is set, but with no features there is no record to put there.');
  const connections = new Connections(file, directory);
  const { app, instanceId, workers, standbys, output, emit, log } = file;
  return {
    ...{ app, instanceId, workers, standbys, topics, output, emit, log },
    barsTopic: barsTopicOf(file, inputs),
    kafka: connections.kafka(),
    registry: connections.registry(),
    http: connections.http(),
    input,
    inputs,
    entries,
    engine,
    carry: carriedFields(output.carry, engine),
    budget: { dedupBytes: file.dedup.memory, windowBytes: file.state.memory },
    filter: file.dedup.filter,
    stateDir: resolve(file.state.dir),
    sessionTimeoutMs: Math.ceil(file.kafka.sessionTimeout / 1000),
    commitEveryMs: file.commit.every / 1000,
    commitMinIntervalMs: Math.min(file.commit.minInterval, file.commit.every) / 1000,
    commitPerPartition: file.commit.perPartition,
    idleEveryUs: file.idle.every,
    retireAfterUs: file.state.retire,
  };
}
