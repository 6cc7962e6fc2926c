import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './test-support/cli';

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const proseOf = (page: string) => read(page).replace(/^```.*?^```/gms, '');
const filesIn = (...dirs: string[]) =>
  dirs.flatMap((dir) =>
    readdirSync(join(ROOT, dir), { recursive: true, encoding: 'utf8' }).map((name) => join(dir, name)),
  );

/** A page's headings, as GitHub spells their anchors. */
const anchorsOf = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function isBroken(link: string): boolean {
  const [path, anchor] = link.split('#');
  return !existsSync(join(ROOT, path)) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
}

const pages = [...readdirSync(ROOT), ...filesIn('docs', 'deploy', 'examples')].filter((name) =>
  name.endsWith('.md'),
);

test.each(pages)('the links of %s lead to a file and a heading', (page) => {
  const links = [...proseOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) =>
    link.startsWith('#') ? page + link : join(dirname(page), link),
  );
  expect(links.filter(isBroken)).toEqual([]);
});

test('the pages that messages, comments and deployment files name exist', () => {
  const links = filesIn('apps', 'libs', 'deploy', 'examples', 'schemas', 'scripts')
    .filter((path) => /\.(ts|js|json|ya?ml)$/.test(path) && !path.includes('node_modules'))
    .flatMap((path) => read(path).match(/\bdocs\/[\w-]+\.md(#[\w-]+)?/g) ?? []);
  expect(links).not.toEqual([]);
  expect(links.filter(isBroken)).toEqual([]);
});
