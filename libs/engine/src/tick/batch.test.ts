import { expect, test } from 'vitest';
import { batchRowsFor, TickBatch } from './batch';
import { copyTick } from './copy';
import { FIELDS } from './fields';
import { addTick, readTick, type Tick } from './plain-tick';

test('every field of the table survives a batch and a copy', () => {
  const values = FIELDS.map((field, index) => [
    field.name,
    field.type === 'word' ? field.words[1] : field.type === 'text' ? `text ${index}` : index,
  ]);
  const tick = Object.fromEntries(values) as Tick;
  const [first, second] = [new TickBatch(1), new TickBatch(1)];
  expect(readTick(second, copyTick(first, addTick(first, tick), second))).toEqual(tick);
});

test('a word can be read from the last byte of a value that nearly fills the text', () => {
  const { length } = new TickBatch(1).text;
  for (let bytes = length - 5; bytes <= length + 1; bytes++) {
    const batch = new TickBatch(1);
    const at = batch.addText(new Uint8Array(bytes).fill(7));
    expect(batch.textView.getInt32(at + bytes - 1, true) & 0xff).toBe(7);
  }
});

test('many features make for fewer rows', () => {
  expect([0, 16, 512, 4096].map(batchRowsFor)).toEqual([4096, 4096, 256, 32]);
});
