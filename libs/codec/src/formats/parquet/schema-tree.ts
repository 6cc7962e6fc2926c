import type { SchemaTree } from 'hyparquet';
import { EACH, isPosition } from '../../mapping/lists';
import { valueTypeOf, type ValueType } from './value-types';

/** A node has a value where its leaves' definition level is at least `level`. */
export type SchemaNode = LeafNode | StructNode | RepeatedNode;

export interface LeafNode {
  readonly kind: 'leaf';
  readonly level: number;
  /** Its place among the chunks of a row group. */
  readonly column: number;
  readonly repeats: boolean;
  readonly type: ValueType;
  readonly schemaPath: SchemaTree[];
}

export interface StructNode {
  readonly kind: 'struct';
  readonly level: number;
  readonly fields: readonly { readonly name: string; readonly node: SchemaNode }[];
}

/** A list, or with a `key` a map. It is empty at exactly its `level`. */
export interface RepeatedNode {
  readonly kind: 'repeated';
  readonly level: number;
  /** The repetition level of each item after the first. */
  readonly depth: number;
  readonly key?: SchemaNode;
  readonly item: SchemaNode;
}

/** The schema as a user sees it, without the groups that only wrap the items of lists and maps. */
export function treeOf(root: SchemaTree): StructNode {
  let columns = 0;
  const field = (way: SchemaTree[], level: number, depth: number): SchemaNode => {
    const { repetition_type: repetition } = way[way.length - 1].element;
    if (repetition !== 'REPEATED') return value(way, level + Number(repetition === 'OPTIONAL'), depth);
    return { kind: 'repeated', level, depth: depth + 1, item: value(way, level + 1, depth + 1) };
  };
  const value = (way: SchemaTree[], level: number, depth: number): SchemaNode => {
    const { element, children } = way[way.length - 1];
    if (way.length > 1 && element.type !== undefined && children.length === 0) {
      const type = valueTypeOf(element);
      return { kind: 'leaf', level, column: columns++, repeats: depth > 0, type, schemaPath: way };
    }
    const fields = children
      .map((child) => ({ name: child.element.name, node: field([...way, child], level, depth) }))
      .filter(({ node }) => leavesOf(node).length > 0);
    const annotation = element.logical_type?.type ?? element.converted_type ?? '';
    const [only] = fields;
    if (fields.length !== 1 || only.node.kind !== 'repeated' || !/^(LIST|MAP)/.test(annotation))
      return { kind: 'struct', level, fields };
    const inner = only.node.item.kind === 'struct' ? only.node.item.fields : [];
    if (annotation !== 'LIST' && inner.length === 2)
      return { ...only.node, key: inner[0].node, item: inner[1].node };
    // Under these names, early writers repeated the item itself.
    const wraps = inner.length === 1 && only.name !== 'array' && only.name !== `${element.name}_tuple`;
    return wraps ? { ...only.node, item: inner[0].node } : only.node;
  };
  return value([root], 0, 0) as StructNode;
}

export function leavesOf(node: SchemaNode): LeafNode[] {
  if (node.kind === 'leaf') return [node];
  if (node.kind === 'struct') return node.fields.flatMap((field) => leavesOf(field.node));
  return [...(node.key ? leavesOf(node.key) : []), ...leavesOf(node.item)];
}

/** The dotted path of each leaf, with `0` for a position in a list. */
export function pathsIn(node: SchemaNode, way: readonly string[] = []): string[] {
  if (node.kind === 'struct')
    return node.fields.flatMap((field) => pathsIn(field.node, [...way, field.name]));
  return node.kind === 'leaf' || node.key ? [way.join('.')] : pathsIn(node.item, [...way, '0']);
}

/** The node at a dotted path, and the keys of the maps on the way. A field's own name may have dots. */
export function nodeAt(node: SchemaNode, path: string): { node: SchemaNode; keys: LeafNode[] } | undefined {
  const below = (inner: SchemaNode, name: string): ReturnType<typeof nodeAt> => {
    if (path === name) return { node: inner, keys: [] };
    return path.startsWith(`${name}.`) ? nodeAt(inner, path.slice(name.length + 1)) : undefined;
  };
  if (node.kind === 'leaf') return undefined;
  if (node.kind === 'struct') return node.fields.map((field) => below(field.node, field.name)).find(Boolean);
  const [name] = path.split('.');
  if (node.key ? name === EACH : name !== EACH && !isPosition(name)) return undefined;
  const found = below(node.item, name);
  return found && node.key ? { ...found, keys: [...found.keys, ...leavesOf(node.key)] } : found;
}
