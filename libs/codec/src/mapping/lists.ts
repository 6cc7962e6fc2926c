/** The part of a path that stands for each element of a list. */
export const EACH = '*';

/** True for a step of a path that is a position in a list, such as the `0` of `data.0.p`. */
export function isPosition(name: string): boolean {
  return /^\d+$/.test(name);
}

/** A list that some paths walk. */
export interface WalkedList {
  /** The way to its elements, such as `data.*`. */
  readonly path: string;
  /** The slots that have a value for each element. */
  readonly slots: readonly number[];
}

/** A path up to its `*`. Undefined where it has none. */
export function listPathOf(path: string): string | undefined {
  const names = path.split('.');
  const each = names.indexOf(EACH);
  return each < 0 ? undefined : names.slice(0, each + 1).join('.');
}

/** A list is known by its place in this result. One mapping walks one, but several mappings may share the paths. */
export function listsOf(paths: readonly string[]): WalkedList[] {
  const ofSlot = paths.map(listPathOf);
  return [...new Set(ofSlot)]
    .filter((path) => path !== undefined)
    .map((path) => ({ path, slots: [...paths.keys()].filter((slot) => ofSlot[slot] === path) }));
}

/** True where a sampled path, such as `data.0.p`, is at or inside the place that a mapping's path names. */
export function reaches(path: string, sampled: string): boolean {
  const found = sampled.split('.');
  return path
    .split('.')
    .every((name, i) => name === found[i] || (name === EACH && isPosition(found[i] ?? '')));
}

/** A sampled path with `*` for the last position that leads on to a value, or else for the one that ends it. */
export function withEach(sampled: string): string {
  const names = sampled.split('.');
  const inner = names.slice(0, -1).findLastIndex(isPosition);
  const at = inner >= 0 ? inner : names.findLastIndex(isPosition);
  return at < 0 ? sampled : names.with(at, EACH).join('.');
}

/** Why one mapping cannot have all these paths. */
export function listProblem(paths: readonly string[]): string | undefined {
  const rule = 'Every * of a mapping must walk the same list.';
  const nested = paths.find((path) => path.split('.').filter((name) => name === EACH).length > 1);
  if (nested !== undefined) return `The path ${nested} walks a list inside a list. ${rule}`;
  const lists = listsOf(paths);
  if (lists.length <= 1) return undefined;
  return `The paths ${paths[lists[0].slots[0]]} and ${paths[lists[1].slots[0]]} walk different lists. ${rule}`;
}
