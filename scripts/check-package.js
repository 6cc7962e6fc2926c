// Installs the package both ways outside the checkout, and uses it as a user would under each given Node.
// node scripts/check-package.js [NODE...]    The git route installs HEAD, not the working tree.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

const SUPPORTED_MAJORS = ['v20', 'v24'];
const root = resolve(import.meta.dirname, '..');
const nodes =
  process.argv.length > 2 ? process.argv.slice(2).map((node) => resolve(node)) : [process.execPath];

function run(cwd, program, args, node = process.execPath) {
  // npm puts the checkout's own programs on the PATH of a script. A user has none of them.
  const outside = process.env.PATH.split(delimiter).filter(
    (directory) => !directory.includes('node_modules'),
  );
  const env = { ...process.env, PATH: [dirname(node), ...outside].join(delimiter) };
  return execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: 'pipe', timeout: 300_000 });
}

function install(directory, source) {
  mkdirSync(directory);
  writeFileSync(join(directory, 'package.json'), '{ "private": true, "type": "module" }');
  run(directory, 'npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', source]);
  cpSync(join(root, 'scripts/package-sample'), directory, { recursive: true });
}

function checkCommands(directory, node) {
  const ticksieve = (...args) => run(directory, join(directory, 'node_modules/.bin/ticksieve'), args, node);
  const out = mkdtempSync(join(directory, 'out-'));
  ticksieve('replay', 'trades.csv', '--out', out);
  const { read, accepted, duplicate } = JSON.parse(readFileSync(join(out, 'summary.json'), 'utf8'));
  assert.deepEqual({ read, accepted, duplicate }, { read: 3, accepted: 2, duplicate: 1 });
  assert.ok(existsSync(join(out, 'report.html')));
  assert.match(ticksieve('run', '--help'), /Example/);
}

/** Replay of a small file loads neither RocksDB nor Kafka's codecs, so load whatever the bundle may ask for. */
function checkDependencies(directory, node) {
  assert.equal(run(directory, node, ['dependencies.js']).trim(), 'stored in RocksDB');
}

function checkLibrary(directory, node) {
  const options = ['--strict', '--module', 'nodenext', '--target', 'es2022'];
  run(directory, process.execPath, [
    join(root, 'node_modules/typescript/bin/tsc'),
    ...options,
    'backtest.ts',
  ]);
  assert.deepEqual(JSON.parse(run(directory, node, ['backtest.js'])), ['accepted', 'duplicate']);
}

const majors = nodes.map((node) => run(root, node, ['--version']).split('.')[0]);
for (const major of SUPPORTED_MAJORS.filter((it) => !majors.includes(it))) {
  assert.notEqual(process.env.CI, 'true', `CI skips nothing: pass the path of a Node ${major}`);
  console.log(`Skipping Node ${major}: pass its path as an argument.`);
}

const scratch = mkdtempSync(join(tmpdir(), 'ticksieve-package-'));
try {
  const tarball = run(root, 'npm', ['pack', '--silent', '--pack-destination', scratch])
    .trim()
    .split('\n')
    .at(-1);
  const routes = { tarball: join(scratch, tarball), git: `git+${pathToFileURL(root)}` };
  for (const [route, source] of Object.entries(routes)) {
    const directory = join(scratch, route);
    install(directory, source);
    nodes.forEach((node, index) => {
      for (const check of [checkCommands, checkDependencies, checkLibrary]) check(directory, node);
      console.log(`The ${route} install works on Node ${majors[index]}.`);
    });
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
