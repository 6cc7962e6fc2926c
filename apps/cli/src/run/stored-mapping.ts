import type { TopicInput } from '@ticksieve/codec';
import type { Config } from '../config';
import { mappingOf, type Mapping } from '../config/inputs';

// The text of `RuntimeSettings.mapping` is JSON. With one input it is that input's mapping. With several it is
// the first one's, with `more`: the mapping of each other input, and its topic. The state is bound to the first topic.
type Stored = Mapping & { readonly more?: readonly (Mapping & { readonly topic: string })[] };

export function mappingText({ input, inputs }: Config): string {
  const more = inputs
    .filter((other) => other !== input)
    .map((other) => ({ topic: other.topic, ...mappingOf(other) }));
  return JSON.stringify({ ...mappingOf(input), ...(more.length > 0 && { more }) } satisfies Stored);
}

export function parseMapping(text: string, firstTopic: string): TopicInput & { moreInputs: TopicInput[] } {
  const { format, more = [], ...input } = JSON.parse(text) as Stored;
  const moreInputs = more.map(({ topic, format, ...input }) => ({ topic, format, input }));
  return { topic: firstTopic, format, input, moreInputs };
}
