import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';

/** Version 0.1.0. The clone must have this commit. */
const RELEASED_COMMIT = 'ce51dbf';
/** It lies inside the checkout, so that the released build finds the checkout's node_modules. */
const CACHE = resolve('.tools', `released-${RELEASED_COMMIT}`);

const run = promisify(execFile);
let built: Promise<void> | undefined;

/** The path of the released CLI, for `App.program`. It is built from git on first use. */
export async function releasedProgram(): Promise<string> {
  if (!existsSync(CACHE)) await (built ??= build());
  return join(CACHE, 'dist', 'ticksieve.js');
}

/** Several test files may build at once, so the cache appears whole or not at all. */
async function build(): Promise<void> {
  await mkdir('.tools', { recursive: true });
  const cwd = await mkdtemp(`${CACHE}-`);
  try {
    await run('git', ['archive', '--output', join(cwd, 'source.tar'), RELEASED_COMMIT]);
    await run('tar', ['-xf', 'source.tar'], { cwd });
    await run(process.execPath, ['scripts/build.js'], {
      cwd,
      env: { ...process.env, TICKSIEVE_DIST: 'dist' },
    });
    await rename(cwd, CACHE).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOTEMPTY') throw error;
    });
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
