import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parse } from 'yaml';
import type { Settings } from './app';

export function example(name: string): string {
  return resolve('examples', name);
}

/** An example's settings, apart from the names that each app needs to itself. */
export function exampleSettings(name: string): Settings {
  const settings = parse(readFileSync(example(name), 'utf8').replace('./max-', example('max-'))) as Settings;
  return Object.fromEntries(
    Object.entries(settings).filter(([key]) => !['app', 'topics', 'state'].includes(key)),
  );
}
