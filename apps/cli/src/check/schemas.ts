import {
  BAR_SCHEMA,
  checkTopicSchema,
  EVENT_SCHEMA,
  featuresSchema,
  REJECTED_SCHEMA,
  subjectOf,
  tickSchema,
  type Registry,
  type TopicFormat,
} from '@ticksieve/codec';
import { SieveError } from '@ticksieve/engine';
import type { Config, Input } from '../config';
import { registryOf } from '../topics/connect';
import { namesRegistry, writesStandardTicks } from '../topics/formats';
import type { Finding } from './finding';

const JSON_OUTPUT: Finding = { level: 'note', text: 'the output will be JSON. For Avro, set registry.url.' };

/** Registers nothing. */
export async function checkSchemas(config: Config, output: TopicFormat): Promise<Finding[]> {
  const registry = registryOf(config);
  const hasRegistry = output === 'avro' || namesRegistry(config);
  const withSchemas = config.inputs.filter(({ format }) => hasRegistry && format !== 'json');
  try {
    return [
      ...(await Promise.all(withSchemas.map((input) => checkInput(registry, input)))),
      ...(output === 'avro' ? await checkOutputs(registry, config) : []),
      ...(output === 'json' && config.output.format === 'auto' ? [JSON_OUTPUT] : []),
    ];
  } catch (error) {
    if (error instanceof SieveError) return [{ level: 'problem', text: error.message }];
    throw error;
  }
}

async function checkInput(registry: Registry, input: Input): Promise<Finding> {
  const subject = subjectOf(input.topic);
  if (!(await registry.latest(subject))) {
    const sequel =
      input.format === 'auto' ? 'which plain JSON does not need' : 'so the mapping was not checked';
    return { level: 'note', text: `subject ${subject} has no schema yet, ${sequel}` };
  }
  const lack = await checkTopicSchema(registry, input.topic, input);
  return lack
    ? { level: 'problem', text: lack }
    : { level: 'ok', text: `subject ${subject} fits the mapping` };
}

async function checkOutputs(registry: Registry, config: Config): Promise<Finding[]> {
  const { topics, engine } = config;
  const schemas = [
    ...[topics.features, topics.latest]
      .filter((topic) => topic !== undefined)
      .map((topic) => [
        subjectOf(topic),
        featuresSchema(
          engine.features.map(({ name }) => name),
          config.carry,
        ),
      ]),
    ...(config.barsTopic ? [[subjectOf(config.barsTopic), BAR_SCHEMA]] : []),
    [subjectOf(topics.events), EVENT_SCHEMA],
    [subjectOf(topics.rejected), REJECTED_SCHEMA],
    ...((await writesStandardTicks(config, 'avro'))
      ? [[subjectOf(topics.clean), tickSchema(engine.extra)]]
      : []),
  ];
  return Promise.all(
    schemas.map(async ([subject, schema]): Promise<Finding> =>
      (await registry.isCompatible(subject, schema))
        ? { level: 'ok', text: `subject ${subject} will take its schema` }
        : {
            level: 'problem',
            text: `subject ${subject} holds an incompatible schema. Use another topic, or relax that subject's compatibility.`,
          },
    ),
  );
}
