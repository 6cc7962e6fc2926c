import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { sum } from './statistics';

/** The size of the files below a directory whose names end so. One that is deleted meanwhile counts as empty. */
export async function directoryBytes(dir: string, ending = ''): Promise<number> {
  const names = (await readdir(dir, { recursive: true })).filter((name) => name.endsWith(ending));
  const sizeOf = (name: string): Promise<number> =>
    stat(join(dir, name)).then(
      ({ size }) => size,
      (error: NodeJS.ErrnoException) => (error.code === 'ENOENT' ? 0 : Promise.reject(error)),
    );
  return sum(await Promise.all(names.map(sizeOf)));
}
