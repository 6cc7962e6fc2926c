import { expect } from 'vitest';
import { produce, test } from '../test-support/fixtures';

test('a feed that meets a topic whose partitions are still starting writes each record once', async ({
  newApp,
}) => {
  const partitions = 40;
  const messages = Array.from({ length: partitions }, (_, partition) => ({ partition, value: 'tick' }));
  const ends = [];
  for (let round = 0; round < 3; round++) {
    const app = newApp();
    await app.createInput(partitions);
    await produce(app, messages);
    ends.push((await app.offsets()).reduce((sum, { end }) => sum + end, 0));
  }
  expect(ends).toEqual(Array(3).fill(partitions));
});
