import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { ByteSource } from './byte-source';

test('gzip that comes in small chunks is whole for a reader that falls behind', async () => {
  const dir = await mkdtemp(join(tmpdir(), 'ticksieve-'));
  onTestFinished(() => rm(dir, { recursive: true }));
  const text = Array.from({ length: 20_000 }, (_, row) => `AAA,${(row * 7919) % 10_007}\n`).join('');
  const path = join(dir, 'ticks.csv.gz');
  await writeFile(path, gzipSync(text));
  const source = await ByteSource.open(path, undefined, 1024);
  onTestFinished(() => source.close());
  let read = String(await source.read());
  await sleep(50);
  for (let chunk; (chunk = await source.read());) read += chunk;
  expect(read).toBe(text);
});
