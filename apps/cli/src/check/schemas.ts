import {
  checkTopicSchema,
  EVENT_SCHEMA,
  featuresSchema,
  REJECTED_SCHEMA,
  subjectOf,
  type Registry,
} from '@ticksieve/codec';
import { SieveError } from '@ticksieve/engine';
import type { Config } from '../config';
import { registryOf } from '../topics/connect';
import type { Finding } from './finding';

/** Registers nothing. */
export async function checkSchemas(config: Config): Promise<Finding[]> {
  const registry = registryOf(config);
  try {
    return [
      ...(config.input.format === 'avro' ? [await checkInput(registry, config)] : []),
      ...(config.output.format === 'avro' ? await checkOutputs(registry, config) : []),
    ];
  } catch (error) {
    if (error instanceof SieveError) return [{ level: 'problem', text: error.message }];
    throw error;
  }
}

async function checkInput(registry: Registry, { topics, input }: Config): Promise<Finding> {
  const subject = subjectOf(topics.input);
  if (!(await registry.latest(subject)))
    return { level: 'note', text: `subject ${subject} has no schema yet, so the mapping was not checked` };
  const lack = await checkTopicSchema(registry, topics.input, input);
  return lack
    ? { level: 'problem', text: lack }
    : { level: 'ok', text: `subject ${subject} fits the mapping` };
}

function checkOutputs(registry: Registry, { topics, engine }: Config): Promise<Finding[]> {
  const schemas = [
    [subjectOf(topics.features), featuresSchema(engine.features.map(({ name }) => name))],
    [subjectOf(topics.events), EVENT_SCHEMA],
    [subjectOf(topics.rejected), REJECTED_SCHEMA],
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
