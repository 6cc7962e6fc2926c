import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { example } from './example-settings';

/**
 * Installs what the Python examples need under `.tools`, once, and returns the value for `PYTHONPATH`.
 * Where that fails it says why and returns undefined, except in CI, which may skip nothing.
 */
export function pythonPackages(): string | undefined {
  const requirements = example('requirements.txt');
  try {
    const version = execFileSync('python3', ['--version']);
    const hash = createHash('sha256').update(version).update(readFileSync(requirements)).digest('hex');
    const folder = resolve('.tools', `python-${hash.slice(0, 12)}`);
    if (existsSync(folder)) return folder;
    const partial = `${folder}.partial`;
    rmSync(partial, { recursive: true, force: true });
    const install = ['install', '--quiet', '--only-binary', ':all:', '--target', partial, '-r', requirements];
    execFileSync('python3', ['-m', 'pip', ...install], { stdio: 'pipe', timeout: 180_000 });
    renameSync(partial, folder);
    return folder;
  } catch (error) {
    if (process.env.CI === 'true') throw error;
    console.warn(`Skipping the Python consumer, which needs python3 and pip: ${(error as Error).message}`);
    return undefined;
  }
}
