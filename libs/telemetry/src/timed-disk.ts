import type { Disk, PageStore } from '@ticksieve/runtime';
import type { Timings } from './timings';

export function timeLookups(disk: Disk, timings: Timings): Disk {
  const timed = (store: PageStore): PageStore =>
    overriding(store, {
      read: async (keys) => {
        const startMs = performance.now();
        const pages = await store.read(keys);
        timings.record('lookup', performance.now() - startMs);
        return pages;
      },
    });
  return overriding(disk, { open: async (name) => timed(await disk.open(name)) });
}

/**
 * Gives the target with some members replaced. The other methods are bound to the target, because they use its
 * private fields.
 */
function overriding<T extends object>(target: T, overrides: Partial<T>): T {
  return new Proxy(target, {
    get: (_, key) => {
      const value: unknown = overrides[key as keyof T] ?? target[key as keyof T];
      return typeof value === 'function' ? value.bind(target) : value;
    },
  });
}
