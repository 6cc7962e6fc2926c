import { subjectOf, unlessDenied, type Registry } from '../../registry/registry';
import { parseSchema } from './schema-tree';

/** The full name of the record in a topic's latest schema. Undefined where there is none that can be read. */
export async function latestRecordName(registry: Registry, topic: string): Promise<string | undefined> {
  const stored = await unlessDenied(registry.latest(subjectOf(topic)));
  if (stored === undefined) return undefined;
  const references = await registry.referencesOf(stored);
  try {
    const root = parseSchema(stored.schema, references);
    return root.type === 'record' ? root.name : undefined;
  } catch {
    return undefined;
  }
}
