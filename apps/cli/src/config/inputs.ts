import { checkInputSettings, parseFieldName, type InputSettings } from '@ticksieve/codec';
import { SieveError } from '@ticksieve/engine';
import { configError } from './document';
import { isSection, overlay } from './overlay';
import type { ConfigFile } from './schema';

/** These decide how all inputs are merged and routed. */
const APP_WIDE = ['partitioner', 'repartition', 'patience'] as const;

export type Input = ConfigFile['input'] & {
  readonly topic: string;
  readonly dedupKey?: readonly string[];
  readonly otherwise?: readonly InputSettings[];
  readonly entry?: InputSettings['entry'];
};

/** What decides how one topic's records become ticks. */
export type Mapping = Omit<Input, 'topic' | 'entry' | (typeof APP_WIDE)[number]>;

/** Its keys keep their order, since the state stores it as text. */
export function mappingOf(input: Input | InputSettings): Mapping {
  const others: readonly string[] = ['topic', 'entry', ...APP_WIDE];
  const mapping = Object.fromEntries(
    Object.entries(input).filter(([key]) => !others.includes(key)),
  ) as Mapping;
  return input.otherwise ? { ...mapping, otherwise: input.otherwise.map(mappingOf) } : mapping;
}

/** Returns the entries in the order of the file. Without `inputs`, there is one. */
export function entriesIn(file: ConfigFile): Input[] {
  const base = { ...file.input, dedupKey: file.dedup.key, topic: file.topics.input };
  if (file.inputs === undefined) {
    checkInputSettings(base);
    return [base];
  }
  const inputs = file.inputs.map((entry) => {
    const fields = notRespelled(base.fields, entry.fields);
    const constants = notRespelled(base.constants, entry.constants);
    return overlay({ ...base, fields, constants }, entry) as Input;
  });
  inputs.forEach((_, index) => checkEntry(inputs, index, file.topics));
  return file.inputs.map((entry, index) => ({ ...inputs[index], entry: { index, keys: keysSetIn(entry) } }));
}

/** Returns the keys that an entry sets, such as `when` and `fields.price`. */
function keysSetIn(entry: object): string[] {
  return Object.entries(entry).flatMap(([key, value]: [string, unknown]) =>
    isSection(value) ? Object.keys(value).map((name) => `${key}.${name}`) : value === undefined ? [] : [key],
  );
}

/** One input for each topic: its first entry, with the later ones as `otherwise`. */
export function inputsOf(entries: readonly Input[]): Input[] {
  return [...new Set(entries.map(({ topic }) => topic))].map((topic) => {
    const [first, ...later] = entries.filter((entry) => entry.topic === topic);
    if (later.length === 0) return first;
    const format = later.every((entry) => entry.format === first.format) ? first.format : 'auto';
    return { ...first, format, otherwise: later };
  });
}

/** An entry's `event_time_ms` takes the place of a default `event_time`. */
function notRespelled<T>(defaults: Record<string, T>, own: Record<string, T> = {}): Record<string, T> {
  const fieldOf = (name: string): string | undefined => parseFieldName(name)?.field;
  const taken = Object.keys(own).map(fieldOf);
  return Object.fromEntries(
    Object.entries(defaults).filter(([name]) => name in own || !taken.includes(fieldOf(name))),
  );
}

function checkEntry(inputs: readonly Input[], index: number, topics: ConfigFile['topics']): void {
  const input = inputs[index];
  const { topic } = input;
  const first = inputs.findIndex((other) => other.topic === topic && other.when === undefined);
  if (first >= 0 && first < index)
    throw configError(
      `inputs[${first}] and inputs[${index}] both read ${topic}. The first takes every record, so give it a when, or give each entry its own topic.`,
    );
  const output = Object.entries(topics).find(
    ([role, name]) => role !== 'input' && role !== 'bars' && name === topic,
  );
  if (output) throw configError(`inputs[${index}] reads ${topic}, which is also topics.${output[0]}`);
  const key = APP_WIDE.find((each) => input[each] !== inputs[0][each]);
  if (key)
    throw configError(
      `inputs[0] and inputs[${index}] differ in ${key}, which holds for the whole app. Set it once, as input.${key}.`,
    );
  try {
    checkInputSettings(input);
  } catch (error) {
    throw error instanceof SieveError ? configError(`for inputs[${index}], ${error.message}`, error) : error;
  }
}
