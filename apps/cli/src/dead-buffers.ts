import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { AFTER_START_UP_MS } from './heap-growth';

const LOOK_EVERY_MS = 50;
const MOST_NEW_BYTES = 3 << 20;

/**
 * Compression and reads from the store make buffers that are soon dead. A thread of ours makes so few other objects
 * that V8 would leave those buffers to a full collection, which costs 20 times as much as one of the young generation.
 */
export function freeDeadBuffers(): void {
  setTimeout(() => {
    setFlagsFromString('--expose-gc');
    const collect = runInNewContext('gc') as (options: { type: 'minor' }) => void;
    let leastBytes = Infinity;
    setInterval(() => {
      const due = bufferBytes() - leastBytes >= MOST_NEW_BYTES;
      if (due) collect({ type: 'minor' });
      leastBytes = Math.min(due ? Infinity : leastBytes, bufferBytes());
    }, LOOK_EVERY_MS).unref();
  }, AFTER_START_UP_MS).unref();
}

function bufferBytes(): number {
  return getHeapStatistics().external_memory;
}
