const MOST_PATHS = 1000;

/** Adds the dotted path of each scalar in a parsed record, until there are enough to suggest a name from. */
export function collectPaths(value: unknown, paths: Set<string>, way: readonly string[] = []): void {
  if (paths.size >= MOST_PATHS) return;
  if (typeof value !== 'object' || value === null) paths.add(way.join('.'));
  else for (const [name, inner] of Object.entries(value)) collectPaths(inner, paths, [...way, name]);
}
