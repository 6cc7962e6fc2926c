import { mkdirSync, readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { workspace } from '../test-support/cli';

it('keeps first occurrences byte for byte, and every row whose key is empty', async () => {
  const kept = [
    'venue,id,note\r\n',
    'a,01, x \r\n',
    'a,1,"two\r\nlines"\r\n',
    'a0,1,\r\n',
    ',,none\r\n',
    ',,none\r\n',
  ];
  const { run } = workspace({ 'a.csv': [...kept, '"a",1,again\r\n', 'a,01,again\r\n'].join('') });
  expect(await run('dedup a.csv --key venue,id')).toMatchObject({
    status: 0,
    stdout: kept.join(''),
    stderr: 'Read 7 rows, kept 5 and dropped 2.\nKept unchecked, because the key is empty: 2.\n',
  });
});

it('reads JSON Lines by dotted path with every digit, and keeps what it cannot read', async () => {
  const kept = '{"o":{"id":12345678901234567890}}\n{"o": {"id":12345678901234567891}}\n{"o":\n';
  const result = await workspace().run(
    'dedup - --key o.id',
    `${kept}{"x":1,"o":{"id":12345678901234567890}}\n`,
  );
  expect(result).toMatchObject({
    status: 0,
    stdout: kept,
    stderr: expect.stringMatching(/malformed: 1\..*:3: /),
  });
});

it('is exact when the keys do not fit in memory, and leaves no scratch files', async () => {
  const keys = Array.from(
    { length: 200_000 },
    (_, index) => `key-${(Math.imul(index, index + 7) >>> 3) % 150_001}-of-some-length`,
  );
  const { run, read, path } = workspace({ 'a.csv': `${keys.join('\n')}\n` });
  mkdirSync(path('temp'));
  expect((await run('dedup a.csv --columns k --key k --memory 1MB --temp-dir temp --out b.csv')).status).toBe(
    0,
  );
  expect(read('b.csv') === `${[...new Set(keys)].join('\n')}\n`).toBe(true);
  expect(readdirSync(path('temp'))).toEqual([]);
});

it.each([
  ['dedup a.csv --key id --out a.csv', 'both an input and an output'],
  ['dedup a.csv --key idd --out b.csv', 'idd'],
  ['dedup a.jsonl --key idd --out b.csv', 'idd'],
])('`%s` is refused before anything is written', async (args, message) => {
  const { run, read } = workspace({ 'a.csv': 'id\n1\n', 'a.jsonl': '{"id":1}\n', 'b.csv': 'earlier' });
  expect(await run(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect([read('a.csv'), read('b.csv')]).toEqual(['id\n1\n', 'earlier']);
});

it('refuses a key over the limit by its line', async () => {
  const result = await workspace({ 'a.csv': `id\n1\n${'x'.repeat(2000)}\n` }).run('dedup a.csv --key id');
  expect(result).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('a.csv:3: the key is longer than 1024 bytes'),
  });
});
