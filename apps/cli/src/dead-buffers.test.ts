import { GCProfiler } from 'node:v8';
import { afterEach, expect, test, vi } from 'vitest';
import { freeDeadBuffers } from './dead-buffers';

afterEach(() => vi.useRealTimers());

/** How many collections of the young generation two seconds bring, with a new buffer of this size in each tenth. */
function scavenges(bytes: number): number {
  const kept: Buffer[] = [];
  let count = 0;
  for (let tenth = 0; tenth < 20; tenth++) {
    kept.push(Buffer.allocUnsafeSlow(bytes));
    const profiler = new GCProfiler();
    profiler.start();
    vi.advanceTimersByTime(100);
    count += profiler.stop().statistics.filter(({ gcType }) => gcType === 'Scavenge').length;
  }
  return count;
}

test('the young generation is collected as buffers pile up, and left alone otherwise', () => {
  vi.useFakeTimers();
  freeDeadBuffers();
  vi.advanceTimersByTime(2000);
  // V8 may add a collection of its own, or free other buffers meanwhile.
  expect(scavenges(100)).toBeLessThan(3);
  expect(scavenges(4 << 20)).toBeGreaterThan(10);
});
