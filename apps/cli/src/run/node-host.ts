import type { Host } from '@ticksieve/runtime';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const NODE_HOST: Host = {
  // The system's clock, steps and all: record timestamps and event times are compared with it.
  nowMs: Date.now,
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.min(Math.max(delayMs, 0), LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
  defer: (callback) => void setImmediate(callback),
  random: Math.random,
};
