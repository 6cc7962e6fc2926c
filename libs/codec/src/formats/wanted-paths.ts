/** The most paths of a schema from which a mistyped name gets a suggestion. */
export const MOST_LISTED_PATHS = 500;

/** A path that the mapping reads into `slot`. `names` are its steps below some place in the schema. */
export interface Wanted {
  readonly slot: number;
  readonly names: readonly string[];
}

export function wantedAtRoot(paths: readonly string[]): Wanted[] {
  return paths.map((path, slot) => ({ slot, names: path.split('.') }));
}

/** Returns the paths that go on through a field, a map's key or a list's position, without that step. */
export function below(wanted: readonly Wanted[], name: string): Wanted[] {
  return wanted
    .filter(({ names }) => names[0] === name)
    .map(({ slot, names }) => ({ slot, names: names.slice(1) }));
}

/** Returns the slots whose paths end here. */
export function slotsAt(wanted: readonly Wanted[]): number[] {
  return wanted.filter(({ names }) => names.length === 0).map(({ slot }) => slot);
}

/** Returns the distinct next steps of the paths that go on. */
export function namesIn(wanted: readonly Wanted[]): string[] {
  return [...new Set(wanted.flatMap(({ names }) => names.slice(0, 1)))];
}
