import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../../../..', import.meta.url));
export const CLI = resolve(ROOT, process.env.TICKSIEVE_DIST ?? 'dist', 'ticksieve.js');

/** A directory in which to run the built CLI. It is removed after the test. */
export function workspace(files: Record<string, string | Uint8Array> = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'ticksieve-cli-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  const path = (name: string) => join(dir, name);
  const read = (name: string) => readFileSync(path(name), 'utf8');
  const write = (name: string, content: string | Uint8Array) => writeFileSync(path(name), content);
  for (const [name, content] of Object.entries(files)) write(name, content);

  function start(args: string | string[]) {
    const child = spawn(process.execPath, [CLI, ...(Array.isArray(args) ? args : args.split(' '))], {
      cwd: dir,
    });
    const output = { stdout: '', stderr: '' };
    child.stdin.on('error', () => undefined);
    child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
    return { child, ended: once(child, 'close').then(([status, signal]) => ({ status, signal, ...output })) };
  }

  function run(args: string | string[], stdin: string | Uint8Array = '') {
    const { child, ended } = start(args);
    child.stdin.end(stdin);
    return ended;
  }

  const records = (name: string): any[] =>
    read(name)
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  return { dir, path, read, write, records, start, run };
}
