import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CLI, ROOT } from '../test-support/cli';
import { blocksOf, readPage, sectionsOf } from './test-support/markdown';

// A user's project, with the built package installed in it.
const project = mkdtempSync(join(tmpdir(), 'ticksieve-examples-'));
const env = { ...process.env, PATH: [project, dirname(process.execPath), process.env.PATH].join(delimiter) };
const run = async (command: string, ...args: string[]) =>
  (await promisify(execFile)(command, args, { cwd: project, env })).stdout;

beforeAll(() => {
  const installed = join(project, 'node_modules/ticksieve');
  mkdirSync(installed, { recursive: true });
  cpSync(join(ROOT, 'package.json'), join(installed, 'package.json'));
  symlinkSync(dirname(CLI), join(installed, 'dist'));
  symlinkSync(CLI, join(project, 'ticksieve'));
  cpSync(join(ROOT, 'examples'), join(project, 'examples'), { recursive: true });
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
});
afterAll(() => rmSync(project, { recursive: true }));

const library = readPage('library.md');
const programs = blocksOf(library, 'js');

test.each(programs.map((program, at) => [at, program] as const))(
  'library.md, program %i',
  async (at, program) => {
    expect(await run('node', '--input-type=module', '-e', program)).toBe(blocksOf(library, 'text')[at]);
  },
);

// Sections that need a broker are run by apps/e2e.
const recipes = sectionsOf(readPage('recipes.md')).filter(([, text]) => !text.includes('ticksieve run'));

test.each(recipes)('recipes.md: %s', async (_, section) => {
  expect(await run('sh', '-e', '-c', blocksOf(section, 'sh')[0])).toBe(blocksOf(section, 'text')[0]);
});

test.each(recipes.filter(([, text]) => text.includes('```csv')))(
  'recipes.md shows the files of: %s',
  (_, section) => {
    const [, rows, config] = /replay (\S+) --config (\S+)/.exec(section)!;
    const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
    expect(blocksOf(section, 'csv')).toEqual([read(rows)]);
    for (const shown of blocksOf(section, 'yaml')) expect(shown).toBe(read(config).replace(/^#.*\n/, ''));
  },
);

test('the declarations stand alone, pass the examples and catch mistakes', async () => {
  writeFileSync(
    join(project, 'typed.ts'),
    `import { openSieve, type Aggregate } from 'ticksieve';
    import drawdown from './examples/max-drawdown.js';
    const aggregate: Aggregate = drawdown;
    const sieve = await openSieve({ features: [{ name: 'a', fn: 'custom', aggregate, window: '5m' }] });
    const result = sieve.push({ symbol: 'A', event_time_us: 1, kind: 'QUOTE' });
    export const value: number | null = result.verdict === 'accepted' ? result.features.a : null;
    // @ts-expect-error A duplicate has no features.
    result.features;
    const columns = { symbol: ['A'], event_time_us: Float64Array.of(1) };
    export const column: Float64Array = sieve.pushColumns(columns).features.a;
    // @ts-expect-error Sides are codes.
    sieve.pushColumns({ ...columns, side: ['BUY'] });
    // @ts-expect-error There is no such function.
    openSieve({ features: [{ name: 'a', fn: 'vwop', window: '1m' }] });
    // @ts-expect-error There is no such unit.
    openSieve({ dedup: { horizon: '1 hour' } });`,
  );
  const options =
    '--noEmit --strict --checkJs --allowJs --module nodenext --lib es2022 --skipDefaultLibCheck';
  const checked = run(
    'node',
    join(ROOT, 'node_modules/typescript/bin/tsc'),
    ...options.split(' '),
    'typed.ts',
  );
  expect(await checked.catch((error) => error.stdout || error.message)).toBe('');
});
