import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Code, PassingError } from '../errors';
import { TopicHistory } from './topic-history';

let history: TopicHistory;

beforeEach(() => {
  vi.useFakeTimers();
  history = new TopicHistory();
});
afterEach(() => void vi.useRealTimers());

function believes(indexes: number[], { id = 'a', brokers = new Map([[0, 'broker:9092']]) } = {}) {
  const partitions = indexes.map((index) => ({ index, leader: 0, epoch: 0 }));
  const errorCode = indexes.length > 0 ? Code.None : Code.UnknownTopic;
  try {
    history.accept('t', { brokers, controller: 0, topics: [{ errorCode, id, partitions }] });
    return true;
  } catch (error) {
    expect(error).toBeInstanceOf(PassingError);
    return false;
  }
}

test('a deletion is believed at once, but after an outage only when it lasts', () => {
  expect([believes([0]), believes([]), believes([0])]).toEqual([true, true, true]);
  history.noteOutage();
  expect(believes([])).toBe(false);
  vi.advanceTimersByTime(30_000);
  expect(believes([])).toBe(true);
});

test('some of the partitions are not taken for all, unless the topic is a new one', () => {
  expect([believes([0, 2]), believes([0, 1, 2]), believes([0, 1])]).toEqual([false, true, false]);
  expect(believes([0], { id: 'b' })).toBe(true);
});

test('a first description waits after an empty answer, but not after a dead seed', () => {
  history.noteOutage();
  expect(believes([])).toBe(true);
  expect([believes([], { brokers: new Map() }), believes([]), believes([0])]).toEqual([false, false, false]);
  vi.advanceTimersByTime(2000);
  expect(believes([0, 1])).toBe(true);
});
