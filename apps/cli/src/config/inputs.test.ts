import { expect, it } from 'vitest';
import { mappingText } from '../run/stored-mapping';
import { parseConfig } from './index';

it('lays each entry over input, key by key', async () => {
  const { input, inputs, topics } = await parseConfig(`
    input: { fields: { symbol: s, event_time: t }, timeUnit: us }
    inputs: [{ topic: a, fields: { event_time_ms: ms } }, { topic: b, format: json }]`);
  expect(inputs.map(({ fields }) => fields)).toEqual([
    { symbol: ['s'], event_time_ms: ['ms'] },
    { symbol: ['s'], event_time: ['t'] },
  ]);
  expect([topics.input, input.format, inputs[1].format, inputs[1].timeUnit]).toEqual([
    'a',
    'auto',
    'json',
    'us',
  ]);
});

it('keeps the stored text of a single mapping', async () => {
  expect(
    mappingText(await parseConfig('{ input: { format: avro, timeUnit: ms }, dedup: { key: seq } }')),
  ).toBe(
    '{"format":"avro","fields":{},"constants":{},"values":{},"skip":{},"timeUnit":"ms","dedupKey":["seq"]}',
  );
});

it('gathers the entries of a topic, and stores them all', async () => {
  const config = await parseConfig('inputs: [{ when: a }, { topic: b }, { when: c, format: json }, {}]');
  expect(config.entries.map(({ when }) => when)).toEqual(['a', undefined, 'c', undefined]);
  expect(JSON.parse(mappingText(config))).toMatchObject({
    when: 'a',
    otherwise: [{ when: 'c' }, {}],
    more: [{ topic: 'b' }],
  });
});

it.each([
  ['[{}, { when: a }]', 'give it a when'],
  ['[{}, { topic: ticks.raw }]', 'both read ticks.raw'],
  ['[{}, { topic: b, repartition: true }]', 'differ in repartition'],
  ['[{ topic: ticks.clean }]', 'also topics.clean'],
])('refuses the inputs %s', async (inputs, words) => {
  await expect(parseConfig(`inputs: ${inputs}`)).rejects.toThrow(words);
});
