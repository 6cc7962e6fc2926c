import { expect, test } from 'vitest';
import { parseConfig } from './index';

test.each(['topics: { features: ticks.bars }', 'inputs: [{ topic: ticks.bars }]'])(
  'the name of the bars topic is free until there are bars: %s',
  async (text) => {
    expect((await parseConfig(text)).barsTopic).toBeUndefined();
    await expect(parseConfig(`${text}\nbars: [{ name: m1, every: 1m }]`)).rejects.toThrow('Set topics.bars');
  },
);

test('a topic of latest values needs features', async () => {
  await expect(parseConfig('topics: { latest: l }\nfeatures: []')).rejects.toThrow('topics.latest is set');
});
