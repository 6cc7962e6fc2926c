import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** Installs pip requirements, such as `polars==1.*`, under `.tools`, once. Returns the value for `PYTHONPATH`. */
export function installPythonPackages(requirements: readonly string[]): string {
  const version = execFileSync('python3', ['--version']);
  const hash = createHash('sha256').update(version).update(requirements.join('\n')).digest('hex');
  const folder = resolve('.tools', `python-${hash.slice(0, 12)}`);
  if (existsSync(folder)) return folder;
  mkdirSync('.tools', { recursive: true });
  const partial = mkdtempSync(join('.tools', 'python-partial-'));
  try {
    const install = ['install', '--quiet', '--no-compile', '--only-binary', ':all:', '--target', partial];
    execFileSync('python3', ['-m', 'pip', ...install, ...requirements], { stdio: 'pipe', timeout: 180_000 });
    // Another test file may have installed the same in the meantime.
    if (!existsSync(folder)) renameSync(partial, folder);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
  return folder;
}

/**
 * Installs packages for a test. Where that fails, it says why and returns undefined, except in CI, where no test may be
 * skipped.
 */
export function pythonPackages(requirements: readonly string[]): string | undefined {
  try {
    return installPythonPackages(requirements);
  } catch (error) {
    if (process.env.CI === 'true') throw error;
    console.warn(`Skipping the tests that need python3 and pip: ${(error as Error).message}`);
    return undefined;
  }
}
