import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ROOT, workspace } from './test-support/cli';

const BINARY = readFileSync(
  join(ROOT, 'node_modules/rocksdb-native/prebuilds/linux-x64/rocksdb-native.node'),
  'latin1',
);

function newestVersionOf(library: string) {
  const versions = BINARY.match(new RegExp(`(?<=\\0${library}_)[\\d.]+`, 'g'))!;
  return versions.sort((a, b) => a.localeCompare(b, 'en', { numeric: true })).at(-1);
}

const NEEDS = [
  `glibc ${newestVersionOf('GLIBC')} or later`,
  `GLIBCXX_${newestVersionOf('GLIBCXX')}`,
  'libatomic1',
];

const BROKEN = `const { dlopen } = process;
  process.dlopen = (module, path) => dlopen(module, path.includes('rocksdb') ? __filename : path);`;
const ALPINE = `const fs = require('fs'), { existsSync } = fs;
  fs.existsSync = (path) => path === '/etc/alpine-release' || existsSync(path);`;

test.each([
  ['run', BROKEN, 'preload.cjs'],
  ['run', ALPINE, 'Cannot find addon'],
  ['reset --yes', BROKEN, 'preload.cjs'],
])('`%s` says what a binary that cannot load needs (%#)', async (command, preload, cause) => {
  const { run, path } = workspace({
    'preload.cjs': preload,
    'c.yaml': 'kafka: { brokers: 127.0.0.1:0 }\nregistry: { url: "http://127.0.0.1:0" }',
  });
  vi.stubEnv('NODE_OPTIONS', `--require ${path('preload.cjs')}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { status, stderr } = await run(`${command} --config c.yaml`);
  expect(status).toBe(1);
  for (const words of [cause, ...NEEDS]) expect(stderr).toContain(words);
  expect(stderr).not.toContain('    at ');
});

test.each([
  ['run --config c.yaml', 'crc32', '@node-rs/crc32'],
  ['tail clean --config c.yaml', 'crc32', '@node-rs/crc32'],
  ['replay t.csv --out results --format parquet', 'snappy', 'snappy'],
])('`%s` names a broken %s in one line', async (command, file, name) => {
  const { run, path } = workspace({
    'preload.cjs': BROKEN.replace('rocksdb', file),
    't.csv': 'symbol,event_id,event_time_us,price,qty\nIBM,1,1700000000000000,100,1\n',
    'c.yaml': 'kafka: { brokers: 127.0.0.1:0 }\nregistry: { url: "http://127.0.0.1:0" }',
  });
  vi.stubEnv('NODE_OPTIONS', `--require ${path('preload.cjs')}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { status, stderr } = await run(command);
  expect(status).toBe(1);
  expect(stderr).toMatch(new RegExp(`^ticksieve: the binary of ${name} cannot be loaded .*\n$`));
});

test('the manual states the versions that the binary asks for', () => {
  for (const need of NEEDS) expect(readFileSync(join(ROOT, 'docs/operations.md'), 'utf8')).toContain(need);
});
