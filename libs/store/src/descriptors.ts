import { closeSync, openSync } from 'node:fs';

const HOLD_MS = 100;

/** Open segment files, by number. */
export class Descriptors {
  readonly #fds = new Map<number, number>();
  readonly #pathOf: (segment: number) => string;

  constructor(pathOf: (segment: number) => string) {
    this.#pathOf = pathOf;
  }

  of(segment: number): number {
    let fd = this.#fds.get(segment);
    if (fd === undefined) this.#fds.set(segment, (fd = openSync(this.#pathOf(segment), 'r')));
    return fd;
  }

  close(): void {
    for (const fd of this.#fds.values()) closeSync(fd);
    this.#fds.clear();
  }
}

let held: Descriptors | undefined;
let release: NodeJS.Timeout | undefined;

/**
 * Keeps these files open for a moment, since lookups come in bursts and opening a file costs as much as two reads.
 * A thread holds those of one store at most. Use them without waiting in between.
 */
export function hold(descriptors: Descriptors): void {
  if (held !== descriptors) held?.close();
  held = descriptors;
  release ??= setTimeout(() => {
    held?.close();
    held = release = undefined;
  }, HOLD_MS).unref();
}
