import { expect, test } from 'vitest';
import { At } from '../batch/layout';
import { put } from '../test-support/records';
import { PartitionQueue } from './partition-queue';

function queueOf(batches: number) {
  const queue: PartitionQueue = new PartitionQueue('t', 0, { retryForMs: 0 }, (draft) =>
    queue.batches.push({ draft, round: 0 }),
  );
  for (let batch = 0; batch < batches; batch++) {
    for (let record = 0; record < 3; record++) put(queue.writer, 'k', 'v');
    queue.writer.seal();
  }
  const identity = { transactionalId: null, producerId: 1, producerEpoch: 0 };
  /** The sequences of all that may go now. */
  const sendAll = (address = 'a') => {
    const sequences = [];
    while (queue.next && queue.canSendTo(address))
      sequences.push(queue.send(address, identity, undefined).readInt32BE(At.BaseSequence));
    return sequences;
  };
  return { queue, sendAll };
}

test('the sequence wraps at 2^31 without losing count', () => {
  const { queue, sendAll } = queueOf(3);
  queue.sequence = 2 ** 31 - 2;
  expect(sendAll()).toEqual([2 ** 31 - 2]);
  queue.acknowledge(queue.batches[0]);
  expect(sendAll()).toEqual([1, 4]);
});

test('after a failure it waits for the rest, then repeats the same sequences from the oldest', () => {
  const { queue, sendAll } = queueOf(7);
  sendAll();
  queue.acknowledge(queue.batches[0]);
  expect(sendAll()).toEqual([3, 6, 9, 12]);
  expect(queue.reject()).toBe(true);
  expect(queue.acknowledge(queue.batches[1])).toBe(0);
  queue.reject();
  expect(sendAll('b')).toEqual([]);
  queue.reject();
  expect(sendAll('b')).toEqual([3]);
  queue.acknowledge(queue.batches[0]);
  expect(sendAll('b')).toEqual([6, 9, 12, 15]);
});
