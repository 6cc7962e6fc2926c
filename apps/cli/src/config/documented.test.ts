import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT } from '../test-support/cli';
import { parseConfig } from './index';
import { configJsonSchema } from './json-schema';

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const list = (dir: string, ending: string) =>
  readdirSync(join(ROOT, dir), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(dir, name));

// A block that is some other tool's YAML is fenced as `yml`.
const configurations = [
  ...list('examples', '.yaml').map((path) => [path, read(path)]),
  ...[...readdirSync(ROOT).filter((name) => name.endsWith('.md')), ...list('docs', '.md')].flatMap((path) =>
    [...read(path).matchAll(/^```yaml\n(.*?)^```/gms)].map(([, source], index) => [
      `${path}, block ${index + 1}`,
      source,
    ]),
  ),
];

it.each(configurations)('%s is a valid configuration', async (_, source) => {
  const environment = Object.fromEntries(
    [...source.matchAll(/\$\{(\w+)/g)].map(([, name]) => [
      name,
      /BROKER/.test(name) ? 'kafka:9092' : 'sixteen-letters-or-more',
    ]),
  );
  // Secrets and certificates lie on the reader's machine, so any file that exists stands in.
  const local = source
    .replace(/\b(file|ca|cert|key): (\/[\w./-]+|[\w./-]+\.(pem|key|crt))/g, `$1: ${join(ROOT, 'LICENSE')}`)
    .replace(/module: \S*?([\w-]+\.js)/g, 'module: ./$1');
  await expect(
    parseConfig(local, join(ROOT, 'examples/documented.yaml'), environment),
  ).resolves.toHaveProperty('engine');
});

it('docs/configuration.md names every setting', () => {
  const names = (schema: any, prefix: string, depth: number): string[] =>
    Object.entries<any>(schema.properties).flatMap(([key, value]) =>
      value.properties && depth > 0 ? names(value, `${key}.`, depth - 1) : [`${prefix}${key}`],
    );
  const page = read('docs/configuration.md');
  expect(names(configJsonSchema(), '', 1).filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
