import { parseIfReadable } from '../formats/schema-formats';
import { subjectOf, unlessDenied, type Registry } from '../registry/registry';

/** The full name of the record in a topic's latest schema. Undefined where there is none that can be read. */
export async function latestRecordName(registry: Registry, topic: string): Promise<string | undefined> {
  const stored = await unlessDenied(registry.latest(subjectOf(topic)));
  return stored && (await parseIfReadable(registry, stored))?.types.at(0)?.name;
}
