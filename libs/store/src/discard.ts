import { mkdir, rename, rm } from 'node:fs/promises';

export const DISCARDED = '.discarded';

/** Renames first, so that a kill in the middle never leaves part of a directory under its own name. */
export async function discard(dir: string): Promise<void> {
  const everything = { recursive: true, force: true };
  await rm(dir + DISCARDED, everything);
  await mkdir(dir, { recursive: true });
  await rename(dir, dir + DISCARDED);
  await rm(dir + DISCARDED, everything);
}
