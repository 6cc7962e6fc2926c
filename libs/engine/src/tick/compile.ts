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
