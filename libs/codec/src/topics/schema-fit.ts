import { followAliases } from '../formats/avro/aliases';
import { typesAt } from '../formats/avro/avro-paths';
import { subjectOf, type Registry, type StoredSchema } from '../registry/registry';
import { parseSchema, type AvroNode } from '../formats/avro/schema-tree';
import type { TickField } from '../input-settings';
import { quoted } from '../mapping/fault';
import type { KeyPart, Plan } from '../mapping/plan';

export interface Fit {
  /** The schema, with its fields under the names that the plan looks for. */
  readonly root: AvroNode;
  /** Set where its ticks would pass for new ones, because it lacks what identifies them. */
  readonly lack?: string;
}

/**
 * Fits a schema to the mapping. Where it lacks a field that the settings name, or the id, the subject's other
 * versions are read: their aliases may link the names, and they show whether the id has been dropped.
 */
export async function fitSchema(
  registry: Registry,
  topic: string,
  { schema }: StoredSchema,
  written: AvroNode,
  plan: Plan,
): Promise<Fit> {
  const alone = followAliases(written, plan);
  const named = plan.bindings.filter((binding) => binding.named).map(({ field }) => field);
  const needed = [...named, ...identityOf(alone, plan)];
  if (needed.every((part) => has(alone, plan, part))) return { root: alone };

  const subject = subjectOf(topic);
  const versions = await versionsOf(registry, subject);
  const roots = versions.map((version) => version.root);
  const shared = needed.flatMap((part) => slotsOf(plan, part));
  const root = followAliases(written, plan, roots, shared);
  const own = versions.findIndex((version) => version.schema === schema);
  const earlier = (own < 0 ? roots : roots.slice(0, own))
    .filter((other) => nameOf(other) === nameOf(written))
    .map((other) => followAliases(other, plan, roots, shared));

  const identity = identityOf(root, plan);
  const absent = identity.filter((part) => !has(root, plan, part));
  // Quotes often have no id, and a key may have parts that only some kinds of record have.
  const isMapped = (part: KeyPart): boolean =>
    plan.key.length > 0 ? absent.length === identity.length : part === 'event_id' && named.includes(part);
  const lost = absent.find(
    (part) => earlier.some((other) => has(other, plan, part)) || (isMapped(part) && has(root, plan, 'price')),
  );
  if (lost === undefined) return { root };
  const paths = slotsOf(plan, lost).map((slot) => quoted(plan.paths[slot]));
  const setting = plan.key.length > 0 ? 'dedup.key' : `input.fields.${lost}`;
  const remedy = `If it was renamed, register a version of ${subject} in which the field has its other name as an alias. Otherwise check ${setting}.`;
  return {
    root,
    lack: `has no field ${paths.join(', ')}, which identifies a tick, so duplicates would get through. ${remedy}`,
  };
}

function identityOf(root: AvroNode, plan: Plan): readonly KeyPart[] {
  if (plan.key.length > 0) return plan.key;
  return has(root, plan, 'event_id') ? ['event_id'] : ['event_id', 'seq'];
}

function bindingOf({ bindings }: Plan, field: TickField): Plan['bindings'][number] {
  return bindings.filter((binding) => binding.field === field)[0];
}

function slotsOf(plan: Plan, part: KeyPart): number[] {
  return typeof part === 'number' ? [part] : bindingOf(plan, part).sources.flatMap(({ slots }) => slots);
}

function has(root: AvroNode, plan: Plan, part: KeyPart): boolean {
  const exists = (slot: number): boolean => typesAt(root, plan.paths[slot]).length > 0;
  if (typeof part === 'number') return exists(part);
  const { constant, sources } = bindingOf(plan, part);
  return constant !== undefined || sources.some(({ slots }) => slots.every(exists));
}

function nameOf(root: AvroNode): string | undefined {
  return root.type === 'record' ? root.name : undefined;
}

/** Those that can be read as Avro, oldest first. */
async function versionsOf(
  registry: Registry,
  subject: string,
): Promise<{ schema: string; root: AvroNode }[]> {
  const versions = [];
  for (const stored of await registry.versions(subject)) {
    const references = await registry.referencesOf(stored);
    try {
      versions.push({ schema: stored.schema, root: parseSchema(stored.schema, references) });
    } catch {
      // It has no alias to give. Its own records say what is wrong with it.
    }
  }
  return versions;
}
