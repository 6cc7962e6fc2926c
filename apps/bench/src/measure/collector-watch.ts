import { GCProfiler, getHeapStatistics } from 'node:v8';

export interface Collections {
  readonly collections: number;
  readonly longestCollectionMs: number;
  /** On the JavaScript heap. */
  readonly allocatedBytes: number;
}

/** Watches the garbage collector until the returned function is called. */
export function watchCollector(): () => Collections {
  const profiler = new GCProfiler();
  const startBytes = getHeapStatistics().used_heap_size;
  profiler.start();
  return () => {
    let allocatedBytes = getHeapStatistics().used_heap_size - startBytes;
    let longestUs = 0;
    const { statistics } = profiler.stop();
    for (const { beforeGC, afterGC, cost } of statistics) {
      allocatedBytes += beforeGC.heapStatistics.usedHeapSize - afterGC.heapStatistics.usedHeapSize;
      longestUs = Math.max(longestUs, cost);
    }
    return { collections: statistics.length, longestCollectionMs: longestUs / 1000, allocatedBytes };
  };
}
