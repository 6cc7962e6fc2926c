import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Quota } from './quota';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function produce(quota: Quota, bytes: number, throttleMs: number) {
  quota.sent('a');
  quota.settled('a', bytes, throttleMs);
}

test('nothing is held or limited until a broker throttles', () => {
  const quota = new Quota();
  produce(quota, 1e6, 0);
  quota.sent('a');
  expect(quota.heldUntilMs('a')).toBeUndefined();
  expect(quota.transactionBytes).toBe(Infinity);
});

test('a throttled broker gets nothing until its time is over, and then one request at a time', () => {
  const [onThrottle, wake] = [vi.fn(), vi.fn()];
  const quota = new Quota(onThrottle);
  produce(quota, 1_500_000, 5000);
  expect(quota.transactionBytes).toBe(100_000);
  expect(quota.heldUntilMs('b')).toBeUndefined();
  vi.advanceTimersByTime(4999);
  expect(quota.heldUntilMs('a')).toBe(performance.now() + 1);
  quota.wait(wake);
  vi.advanceTimersByTime(1);
  expect(wake).toHaveBeenCalledOnce();
  expect(quota.heldUntilMs('a')).toBeUndefined();
  quota.sent('a');
  expect(quota.heldUntilMs('a')).toBeDefined();
  quota.settled('a', 1000, 10);
  expect(onThrottle.mock.calls).toEqual([['a', 5000]]);
});

test('the time-out grows with each transaction that outlasts it, and all is forgotten once throttling ends', () => {
  const quota = new Quota();
  produce(quota, 1e6, 1000);
  const timeoutsMs = Array.from({ length: 6 }, () => {
    quota.outlasted(quota.timeoutMs(10_000));
    return quota.timeoutMs(10_000);
  });
  expect(timeoutsMs).toEqual([30_000, 90_000, 270_000, 810_000, 900_000, 900_000]);
  vi.advanceTimersByTime(61_000);
  expect([quota.timeoutMs(10_000), quota.transactionBytes]).toEqual([10_000, Infinity]);
});
