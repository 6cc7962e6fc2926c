import type { TopicInput } from '@ticksieve/codec';
import type { Config, Input } from '../config';
import { mappingOf, type Mapping } from '../config/inputs';
import { isSection } from '../config/overlay';

// The text of `RuntimeSettings.mapping` is JSON. With one input it is that input's mapping. With several it is
// the first one's, with `more`: the mapping of each other input, and its topic. The state is bound to the first topic.
type Stored = Mapping & { readonly more?: readonly (Mapping & { readonly topic: string })[] };

export function mappingText({ input, inputs }: Config): string {
  const more = inputs
    .filter((other) => other !== input)
    .map((other) => ({ topic: other.topic, ...mappingOf(other) }));
  return JSON.stringify({ ...mappingOf(input), ...(more.length > 0 && { more }) } satisfies Stored);
}

/** The configuration's own mapping also knows where each setting was written, which the text does not keep. */
export function inputsFor(text: string, config: Config): TopicInput & { moreInputs: TopicInput[] } {
  if (text !== mappingText(config)) return parseMapping(text, config.topics.input);
  const asTopic = (input: Input): TopicInput => ({ topic: input.topic, format: input.format, input });
  const others = config.inputs.filter((other) => other !== config.input);
  return { ...asTopic(config.input), moreInputs: others.map(asTopic) };
}

/** The settings in a stored mapping, by their names in the configuration, such as `input.fields.price`. */
export function mappingSettings(text: string): Record<string, unknown> {
  const { more, otherwise, dedupKey, ...input } = JSON.parse(text) as Stored;
  const named = Object.entries(input).flatMap(([key, value]: [string, unknown]) =>
    isSection(value)
      ? Object.entries(value).map(([name, each]) => [`input.${key}.${name}`, each])
      : [[`input.${key}`, value]],
  );
  return { ...Object.fromEntries(named), 'dedup.key': dedupKey, inputs: { more, otherwise } };
}

function parseMapping(text: string, firstTopic: string): TopicInput & { moreInputs: TopicInput[] } {
  const { format, more = [], ...input } = JSON.parse(text) as Stored;
  const moreInputs = more.map(({ topic, format, ...input }) => ({ topic, format, input }));
  return { topic: firstTopic, format, input, moreInputs };
}
