import { expect, test, vi } from 'vitest';
import { brokerError, Code, PassingError } from './errors';
import { Backoff } from './network/retry';

test.each([47, 90])('code %i means fenced', (code) => {
  expect(brokerError(code, 'write').remedy).toBe('fenced');
});

test('a code that nobody knows is fatal, and keeps its number', () => {
  expect(brokerError(999, 'write')).toMatchObject({
    remedy: 'fatal',
    message: expect.stringContaining('999'),
  });
});

test('a transaction that is still ending is asked about again within 5 ms, and is not reported', () => {
  const backoff = new Backoff({ retryForMs: 60_000, onRetry: () => expect.unreachable() });
  expect(backoff.delayMs(brokerError(Code.ConcurrentTransactions, 'begin'))).toBeLessThanOrEqual(5);
});

test('a moving coordinator is routine for ten seconds, and a lost connection never is', () => {
  const now = vi.spyOn(performance, 'now').mockReturnValue(0);
  const routine: boolean[] = [];
  const backoff = new Backoff({ retryForMs: 60_000, onRetry: (_, flag) => routine.push(flag) });
  backoff.delayMs(brokerError(Code.NotCoordinator, 'join'));
  backoff.delayMs(new PassingError('Down.'));
  now.mockReturnValue(10_000);
  backoff.delayMs(brokerError(Code.NotCoordinator, 'join'));
  now.mockRestore();
  expect(routine).toEqual([true, false, false]);
});

test('trouble that outlasts the limit leaves the adapter, and is not retried again', () => {
  const giveUp = () => new Backoff({ retryForMs: 0 }).delayMs(new PassingError('Down.'));
  expect(giveUp).toThrow(expect.objectContaining({ remedy: 'retry', code: 'kafka_unavailable' }));
  expect(giveUp).not.toThrow(PassingError);
});
