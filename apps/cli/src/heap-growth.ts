import { setFlagsFromString } from 'node:v8';

/** Once a flag has changed, V8 refuses the cached code of Node's own modules, so start-up comes first. */
export const AFTER_START_UP_MS = 1000;

/**
 * By default V8 lets each thread's heap grow to four times what is live before it collects it. What state keeps
 * there, such as the names of parties, would then take four times its share of `state.memory`.
 */
export function limitHeapGrowth(): void {
  setTimeout(() => setFlagsFromString('--heap-growing-percent=50'), AFTER_START_UP_MS).unref();
}
