import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { isMainThread } from 'node:worker_threads';

/** Once a flag has changed, V8 refuses the cached code of Node's own modules, so start-up comes first. */
export const AFTER_START_UP_MS = 1000;

const LOOK_EVERY_MS = 250;
/** A heap below this size holds little but the program, and doubling it is cheaper than collecting it more often. */
const SMALL_HEAP_BYTES = 96 << 20;
const GrowthPercent = { Small: 100, Large: 50 } as const;

/**
 * By default V8 lets each thread's heap grow to four times what is live before it collects it. What state keeps
 * there, such as the names of parties, would then take four times its share of `state.memory`. Every thread calls
 * this, since the limit is the same for all and follows the largest heap.
 */
export function limitHeapGrowth(): void {
  setTimeout(() => {
    if (isMainThread) allowGrowth(GrowthPercent.Small);
    setInterval(() => {
      if (getHeapStatistics().used_heap_size > SMALL_HEAP_BYTES) allowGrowth(GrowthPercent.Large);
    }, LOOK_EVERY_MS).unref();
  }, AFTER_START_UP_MS).unref();
}

function allowGrowth(percent: number): void {
  setFlagsFromString(`--heap-growing-percent=${percent}`);
}
