import type { RecordType } from '../formats/schema-format';
import { parseIfReadable } from '../formats/schema-formats';
import { subjectOf, type Registry, type StoredSchema } from '../registry/registry';
import type { TickField } from '../input-settings';
import { quoted } from '../mapping/fault';
import { isMetadata } from '../mapping/metadata';
import { columnsOf, type KeyPart, type Plan } from '../mapping/plan';

export interface Fit {
  /** The type, with its fields under the names that the plan looks for. */
  readonly root: RecordType;
  /** Set where its ticks would pass for new ones, because it lacks what identifies them. */
  readonly lack?: string;
}

interface Version {
  readonly schema: string;
  readonly types: readonly RecordType[];
}

/**
 * Returns a function that fits a schema's `types` to the mapping. Where a type lacks the id, or a field that the
 * settings name, the subject's other versions are read. They may link the names, and they show whether the id has been
 * dropped.
 */
export async function schemaFitter(
  registry: Registry,
  topic: string,
  { schema }: StoredSchema,
  types: readonly RecordType[],
  first: Plan,
): Promise<(written: RecordType) => Fit> {
  const subject = subjectOf(topic);
  const whole = types.every((type) => fitAlone(type, planFor(type, first)) !== undefined);
  const versions = whole ? [] : await versionsOf(registry, subject);
  const own = versions.findIndex((version) => version.schema === schema);
  const all = versions.flatMap((version) => version.types);
  const before = own < 0 ? all : versions.slice(0, own).flatMap((version) => version.types);
  return (written) => {
    const plan = planFor(written, first);
    return fitAlone(written, plan) ?? fitAmong(written, plan, all, before, subject);
  };
}

/**
 * Chooses the topic's entry that fits this type of record best, counting the fields that it has less those that it
 * lacks.
 */
function planFor(written: RecordType, first: Plan): Plan {
  const score = (plan: Plan): number =>
    namedIn(plan).reduce((sum, field) => sum + (has(written, plan, field) ? 1 : -1), 0);
  return (first.together ?? [first]).reduce((best, plan) => (score(plan) > score(best) ? plan : best));
}

function fitAlone(written: RecordType, plan: Plan): Fit | undefined {
  const root = written.renamed(plan, [], []);
  return neededOf(root, plan).every((part) => has(root, plan, part)) ? { root } : undefined;
}

function namedIn({ bindings }: Plan): TickField[] {
  return bindings.filter((binding) => binding.named).map(({ field }) => field);
}

function neededOf(root: RecordType, plan: Plan): KeyPart[] {
  return [
    ...namedIn(plan),
    ...plan.extras.flatMap(columnsOf),
    ...(plan.when?.inputs ?? []),
    ...identityOf(root, plan),
  ];
}

function fitAmong(
  written: RecordType,
  plan: Plan,
  all: readonly RecordType[],
  before: readonly RecordType[],
  subject: string,
): Fit {
  const named = namedIn(plan);
  const shared = neededOf(written.renamed(plan, [], []), plan).flatMap((part) => slotsOf(plan, part));
  const root = written.renamed(plan, all, shared);
  const earlier = before
    .filter((other) => other.name === written.name)
    .map((other) => other.renamed(plan, all, shared));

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
  const remedy = `${written.renameAdvice(subject)} Otherwise check ${setting}.`;
  return {
    root,
    lack: `has no field ${paths.join(', ')}, which identifies a tick, so duplicates would get through. ${remedy}`,
  };
}

function identityOf(root: RecordType, plan: Plan): readonly KeyPart[] {
  if (plan.key.length > 0) return plan.key;
  return has(root, plan, 'event_id') ? ['event_id'] : ['event_id', 'seq'];
}

function bindingOf({ bindings }: Plan, field: TickField): Plan['bindings'][number] {
  return bindings.filter((binding) => binding.field === field)[0];
}

function slotsOf(plan: Plan, part: KeyPart): readonly number[] {
  return typeof part === 'number' ? [part] : columnsOf(bindingOf(plan, part));
}

function has(root: RecordType, plan: Plan, part: KeyPart): boolean {
  const exists = (slot: number): boolean => isMetadata(plan.paths[slot]) || root.has(plan.paths[slot]);
  if (typeof part === 'number') return exists(part);
  const { constant, formula, sources } = bindingOf(plan, part);
  if (formula !== undefined && constant === undefined) {
    // With `id ?? trade_id`, either will do.
    const chooses = formula.expression.passedNames().length > 1;
    return chooses ? formula.inputs.some(exists) : formula.inputs.every(exists);
  }
  return constant !== undefined || sources.some(({ slots }) => slots.every(exists));
}

/** Returns the subject's versions that can be read, oldest first. */
async function versionsOf(registry: Registry, subject: string): Promise<Version[]> {
  const versions = [];
  for (const stored of await registry.versions(subject)) {
    const parsed = await parseIfReadable(registry, stored);
    if (parsed !== undefined) versions.push({ schema: stored.schema, types: parsed.types });
  }
  return versions;
}
