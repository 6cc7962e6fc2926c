/**
 * Runs generated source, which returns a function, with the given names in scope. V8 treats them as
 * constants. Source is made only of the program's own words and of numbers, never of users' text.
 */
export function compile<Compiled>(scope: Readonly<Record<string, unknown>>, source: string): Compiled {
  const link = new Function(
    'scope',
    `'use strict'; const { ${Object.keys(scope).join(', ')} } = scope;\n${source}`,
  );
  return (link as (scope: object) => Compiled)(scope);
}

const MOST_SHARED = 256;
const shared = new Map<string, unknown>();

/**
 * Compiles source that has no scope, and so no state, once for all engines of a thread. V8 then optimises it once, and
 * its callers always meet the same function.
 */
export function compileShared<Compiled>(source: string): Compiled {
  if (!shared.has(source)) {
    if (shared.size === MOST_SHARED) shared.clear();
    shared.set(source, compile({}, source));
  }
  return shared.get(source) as Compiled;
}
