import { EACH, isPosition, listsOf } from '../../mapping/lists';
import { TextTable } from '../../mapping/text-table';
import { KeyOrder } from './key-order';

/** A place in a record that is on the way to a mapped value, or is one. */
export class PathNode {
  slot = -1;
  /** Where `*` leads from here, and the number of the list that it walks. */
  each: PathNode | undefined;
  list = -1;
  readonly keyOrder = new KeyOrder<PathNode>();
  /** The children whose names are positions in a list. */
  readonly items = new Map<number, PathNode>();
  readonly #children = new Map<string, PathNode>();
  #keys: TextTable<PathNode> | undefined;

  child(name: string): PathNode {
    if (name === EACH) return (this.each ??= new PathNode());
    return this.#children.get(name) ?? this.adopt(name, new PathNode());
  }

  adopt(name: string, child: PathNode): PathNode {
    this.#children.set(name, child);
    if (isPosition(name)) this.items.set(Number(name), child);
    return child;
  }

  /** Where a key leads. Its text lies from `at` to `end`, unless it has escapes. */
  follow(view: DataView, at: number, end: number, unescaped: string | undefined): PathNode | undefined {
    if (unescaped !== undefined) return this.#children.get(unescaped);
    return (this.#keys ??= new TextTable([...this.#children])).get(view, at, end - at);
  }
}

/** `a.b` finds both `{"a": {"b": 1}}` and `{"a.b": 1}`. */
export function pathTree(paths: readonly string[]): PathNode {
  const root = new PathNode();
  paths.forEach((path, slot) => {
    const trail = [root];
    const names = path.split('.');
    for (const name of names) trail.push(trail[trail.length - 1].child(name));
    const leaf = trail[names.length];
    leaf.slot = slot;
    for (let depth = names.indexOf(EACH) + 1; depth < names.length - 1; depth++)
      trail[depth].adopt(names.slice(depth).join('.'), leaf);
  });
  listsOf(paths).forEach(({ path }, list) => {
    const names = path.split('.').slice(0, -1);
    names.reduce((node, name) => node.child(name), root).list = list;
  });
  return root;
}
