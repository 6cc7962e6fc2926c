import { randomUUID } from 'node:crypto';
import { closeSync, ftruncateSync, mkdirSync, openSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { tryLock } from './binaries';

const UUID = /^[0-9a-f-]{36}$/;

export interface Slot {
  readonly dir: string;
  readonly id: string;
  release(): void;
}

function readOrMakeId(fd: number): string {
  const stored = readFileSync(fd, 'latin1');
  if (UUID.test(stored)) return stored;
  const id = randomUUID();
  ftruncateSync(fd);
  writeSync(fd, id);
  return id;
}

/**
 * Takes the first numbered directory that nobody holds. The kernel's lock belongs to the open file, so it
 * keeps out other threads of this process too, and ends with the process.
 */
export function takeSlot(parent: string): Slot {
  for (let number = 0; ; number++) {
    const dir = join(parent, String(number));
    // State holds the users' trades, so other accounts stay out.
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    const fd = openSync(join(dir, 'id.lock'), 'a+');
    let id: string | undefined;
    try {
      if (tryLock(fd)) id = readOrMakeId(fd);
    } finally {
      if (id === undefined) closeSync(fd);
    }
    if (id !== undefined) return { dir, id, release: () => closeSync(fd) };
  }
}
