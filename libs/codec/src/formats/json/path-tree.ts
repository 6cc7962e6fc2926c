import { encodeText, viewOf } from '@ticksieve/engine';
import { EACH, isPosition, listsOf } from '../../mapping/lists';
import { TextTable } from '../../mapping/text-table';

/** A key as it is written, quotes included, and where it leads. */
export interface JsonKey {
  readonly text: DataView;
  readonly length: number;
  readonly node: PathNode | undefined;
}

const MAX_RECENT_KEYS = 128;
const MAX_STRANGERS = 256;
const MAX_STRANGER_BYTES = 256;

/** A place in a record that is on the way to a mapped value, or is one. */
export class PathNode {
  slot = -1;
  /** Where `*` leads from here, and the number of the list that it walks. */
  each: PathNode | undefined;
  list = -1;
  /** By position in the object, the key that was last seen there. */
  readonly recentKeys: JsonKey[] = [];
  /** The children whose names are positions in a list. */
  readonly items = new Map<number, PathNode>();
  readonly #children = new Map<string, PathNode>();
  #keys: TextTable<JsonKey> | undefined;
  #strangers = 0;

  child(name: string): PathNode {
    if (name === EACH) return (this.each ??= new PathNode());
    return this.#children.get(name) ?? this.adopt(name, new PathNode());
  }

  adopt(name: string, child: PathNode): PathNode {
    this.#children.set(name, child);
    if (isPosition(name)) this.items.set(Number(name), child);
    return child;
  }

  /** Looks up the key that lies from `at` to `end`, and expects it at this `index` from now on. */
  keyAt(
    index: number,
    view: DataView,
    at: number,
    end: number,
    unescaped: string | undefined,
  ): JsonKey | undefined {
    this.#keys ??= new TextTable([...this.#children].map(([name, node]) => [name, keyOf(name, node)]));
    if (unescaped !== undefined) return keyOf(unescaped, this.#children.get(unescaped));
    const key = this.#keys.get(view, at + 1, end - at - 2) ?? this.#stranger(view, at, end);
    if (key !== undefined && index <= this.recentKeys.length && index < MAX_RECENT_KEYS)
      this.recentKeys[index] = key;
    return key;
  }

  /**
   * Remembers a key that is not mapped, since expecting it saves time too. A feed whose keys keep changing uses up the
   * allowance.
   */
  #stranger(view: DataView, at: number, end: number): JsonKey | undefined {
    if (this.#strangers >= MAX_STRANGERS || end - at > MAX_STRANGER_BYTES) return undefined;
    this.#strangers++;
    const text = new DataView(view.buffer.slice(view.byteOffset + at, view.byteOffset + end));
    return { text, length: end - at, node: undefined };
  }
}

function keyOf(name: string, node: PathNode | undefined): JsonKey {
  const text = viewOf(encodeText(JSON.stringify(name)));
  return { text, length: text.byteLength, node };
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
