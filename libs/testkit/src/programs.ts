import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/**
 * The first of these programs on the PATH, for a test that needs one. Where there is none, it says so and
 * returns undefined so that the test can skip; in CI it throws instead.
 */
export function findProgram(...names: string[]): string | undefined {
  const directories = (process.env.PATH ?? '').split(delimiter);
  const found = names.flatMap((name) => directories.map((it) => join(it, name))).find(existsSync);
  if (found) return found;
  const missing = `${names[0]} is not on the PATH`;
  if (process.env.CI === 'true') throw new Error(`${missing}, and CI skips nothing`);
  console.warn(`Skipping the tests that need it: ${missing}.`);
  return undefined;
}
