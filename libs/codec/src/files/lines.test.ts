import { expect, test } from 'vitest';
import type { ByteSource } from './byte-source';
import { Lines } from './lines';

async function linesOf(text: string, chunkBytes: number) {
  const bytes = Buffer.from(text, 'latin1');
  let at = 0;
  const read = async () => (at < bytes.length ? bytes.subarray(at, (at += chunkBytes)) : undefined);
  const lines = new Lines({ name: 'a.csv', read } as ByteSource);
  const found: string[] = [];
  while (!lines.ended) {
    await lines.advance(lines.count);
    for (let line = 0; line < lines.count; line++) found.push(lines.line(line));
  }
  return found;
}

test.each(['\n', '\r', '\r\n'])('%j ends a line at any place in a word or a chunk', async (end) => {
  // The bytes on either side of LF and CR, and those that differ from them in the top bit.
  const near = '\t\v\f\x0e\x8a\x8d\xff\0';
  const lines = Array.from({ length: 40 }, (_, line) => `${'x'.repeat(line % 11)}${near.slice(line % 9)}.`);
  for (const chunkBytes of [1, 2, 3, 7, 64, 4096]) {
    expect(await linesOf(lines.join(end), chunkBytes)).toEqual(lines);
    expect(await linesOf(`\xef\xbb\xbf${lines.join(end)}${end}`, chunkBytes)).toEqual(lines);
  }
});
