import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Logger } from './logger';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function open() {
  const lines: any[] = [];
  return { lines, logger: new Logger('info', { write: (line) => lines.push(JSON.parse(line)) }) };
}

test('a repeated error is written once, then counted each minute, then forgotten', () => {
  const { lines, logger } = open();
  const fail = (offset: number) => logger.log('error', 'commit failed', { code: 'fenced', offset });
  for (let offset = 0; offset < 1000; offset++) fail(offset);
  expect(lines).toMatchObject([{ level: 'error', msg: 'commit failed', offset: 0 }]);
  vi.advanceTimersByTime(60_000);
  expect(lines[1]).toMatchObject({ repeats: 999, offset: 999 });
  vi.advanceTimersByTime(60_000);
  fail(5);
  expect(lines.map((line) => line.repeats)).toEqual([undefined, 999, undefined]);
});

test('another cause is not a repeat, and neither is news', () => {
  const { lines, logger } = open();
  for (const code of ['fenced', 'disk_full']) logger.log('warn', 'commit failed', { code });
  for (const partition of [0, 1]) logger.log('info', 'restored', { partition });
  logger.log('debug', 'below the level');
  expect(lines).toHaveLength(4);
});

test('counts are added up for each reason, whatever the detail, and nothing follows the close', () => {
  const { lines, logger } = open();
  for (const count of [1, 2, 3]) logger.log('warn', 'rejected', { reason: 'future', detail: count, count });
  logger.log('warn', 'rejected', { reason: 'invalid', count: 7 });
  logger.close();
  logger.log('error', 'too late');
  expect(lines.map(({ reason, count }) => `${reason} ${count}`)).toEqual([
    'future 1',
    'invalid 7',
    'future 5',
  ]);
});

test('endlessly different troubles are bounded, and flushing accounts for all of them', () => {
  const { lines, logger } = open();
  for (let index = 0; index < 5000; index++) logger.log('warn', 'failed', { error: `cause ${index}` });
  logger.close();
  expect(lines).toHaveLength(202);
  expect(lines.reduce((sum, line) => sum + (line.repeats ?? 1), 0)).toBe(5000);
});

test("a feed's text cannot forge a line", () => {
  const written: string[] = [];
  new Logger('info', { write: (line) => written.push(line) }).log('info', 'seen', {
    symbol: 'A\n{"level":"x"}',
  });
  expect(written.join('').trimEnd().split('\n')).toHaveLength(1);
});
