import type { Plan } from '../../mapping/plan';
import { below, wantedAtRoot, type Wanted } from '../wanted-paths';
import { branchesOf } from './avro-paths';
import type { AvroField, AvroNode } from './schema-tree';

/**
 * The schema with each renamed field under the name that the plan looks for. A field's own name comes before any
 * alias. The aliases in other `versions` count only for the `shared` slots.
 */
export function followAliases(
  root: AvroNode,
  { paths }: Plan,
  versions: readonly AvroNode[] = [],
  shared: readonly number[] = [],
): AvroNode {
  /** `peers` are what the other versions have at the same place. */
  function rename(node: AvroNode, wanted: readonly Wanted[], peers: readonly AvroNode[]): AvroNode {
    const names = new Set(wanted.flatMap((path) => path.names.slice(0, 1)));
    if (names.size === 0) return node;
    if (node.type === 'union')
      return { ...node, branches: node.branches.map((branch) => rename(branch, wanted, peers)) };
    const others = peers.flatMap(branchesOf);
    if ('item' in node) {
      const inner = [...names].flatMap((name) => below(wanted, name));
      const items = others.flatMap((other) => ('item' in other ? [other.item] : []));
      return { ...node, item: rename(node.item, inner, items) };
    }
    if (node.type !== 'record') return node;
    const fields = [...node.fields];
    for (const name of names) {
      const inner = below(wanted, name);
      const theirs = inner.some(({ slot }) => shared.includes(slot))
        ? others.flatMap((other) => (other.type === 'record' ? other.fields : []))
        : [];
      const spellings = spellingsOf(name, [...node.fields, ...theirs]);
      let at = fields.findIndex((field) => field.name === name);
      if (at < 0) at = fields.findIndex((field) => spellings.has(field.name) && !names.has(field.name));
      if (at < 0) continue;
      const same = theirs.filter((field) => spellings.has(field.name)).map((field) => field.node);
      fields[at] = { ...fields[at], name, node: rename(fields[at].node, inner, same) };
    }
    return { ...node, fields };
  }
  return rename(root, wantedAtRoot(paths), versions);
}

/** Every name that a chain of aliases links to this one. */
function spellingsOf(name: string, fields: readonly AvroField[]): Set<string> {
  const spellings = new Set([name]);
  for (const spelling of spellings) {
    for (const field of fields) {
      const linked = [field.name, ...field.aliases];
      if (linked.includes(spelling)) for (const other of linked) spellings.add(other);
    }
  }
  return spellings;
}
