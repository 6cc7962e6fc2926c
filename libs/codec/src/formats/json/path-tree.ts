import { encodeText } from '@ticksieve/engine';
import { EACH, isPosition, listsOf } from '../../mapping/lists';
import { TextTable } from '../../mapping/text-table';

/** A key as it is written, quotes included, and where it leads. */
class JsonKey {
  readonly length: number;
  readonly #words: readonly number[];
  /** Shifts the bytes that follow the key out of its last word. */
  readonly #spareBits: number;

  constructor(
    text: Uint8Array,
    readonly node: PathNode | undefined,
  ) {
    const padded = new Uint8Array((text.length + 3) & ~3);
    padded.set(text);
    this.length = text.length;
    this.#words = [...new Int32Array(padded.buffer)];
    this.#spareBits = 8 * (padded.length - text.length);
  }

  /** A key is followed by at least a colon, a value and a brace, so its last word ends inside a sound record. */
  isAt(view: DataView, at: number, end: number): boolean {
    const words = this.#words;
    const last = words.length - 1;
    if (at + 4 * words.length > end) return false;
    for (let word = 0; word < last; word++)
      if (view.getInt32(at + 4 * word, true) !== words[word]) return false;
    return (view.getInt32(at + 4 * last, true) ^ words[last]) << this.#spareBits === 0;
  }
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

  /** Where the key from `at` to `end` leads. The key is expected at this `index` from now on. */
  follow(
    index: number,
    view: DataView,
    at: number,
    end: number,
    unescaped: string | undefined,
  ): PathNode | undefined {
    this.#keys ??= new TextTable(
      [...this.#children].map(([name, node]) => [name, new JsonKey(encodeText(JSON.stringify(name)), node)]),
    );
    const plain = unescaped === undefined ? this.#keys.get(view, at + 1, end - at - 2) : undefined;
    const node = unescaped === undefined ? plain?.node : this.#children.get(unescaped);
    const key = plain ?? this.#stranger(view, at, end, node);
    if (key !== undefined && index <= this.recentKeys.length && index < MAX_RECENT_KEYS)
      this.recentKeys[index] = key;
    return node;
  }

  /**
   * Remembers a key that has escapes or is not mapped, since expecting it saves time too. A feed whose keys keep
   * changing uses up the allowance.
   */
  #stranger(view: DataView, at: number, end: number, node: PathNode | undefined): JsonKey | undefined {
    if (this.#strangers >= MAX_STRANGERS || end - at > MAX_STRANGER_BYTES) return undefined;
    this.#strangers++;
    return new JsonKey(new Uint8Array(view.buffer, view.byteOffset + at, end - at), node);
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
