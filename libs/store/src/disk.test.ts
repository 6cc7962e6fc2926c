import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { Database } from './database';
import { bundle } from '../../../scripts/bundle.js';
import { openDisk, openScratchStore } from './index';
import { KEYS, pageOf } from './test-support/pages';

const WRITER = '.tools/store-test-writer.js';
let dir: string;

beforeAll(() =>
  bundle({ 'store-test-writer': join(import.meta.dirname, 'test-support/writer.ts') }, '.tools'),
);
beforeEach(() => void (dir = mkdtempSync(join(tmpdir(), 'ticksieve-store-test-'))));
afterEach(() => rmSync(dir, { recursive: true, force: true }));

const round = (number: number) => KEYS.map((key) => ({ key, bytes: pageOf(number) }));
const filesIn = (parent: string) => readdirSync(parent).map((name) => join(parent, name));

function damage(directory: string, kind: string, harm: string) {
  for (const file of filesIn(join(dir, '0', directory)).filter((name) => name.includes(kind))) {
    const bytes = readFileSync(file);
    bytes[bytes.length >> 1] ^= 0x10;
    if (harm === 'remove') rmSync(file);
    else writeFileSync(file, harm === 'flip' ? bytes : bytes.subarray(0, 5));
  }
}

/** Writes the store `p` as version 0.1.0 did. */
async function writeSeparateStore(pages: { key: string; bytes: Buffer }[]) {
  mkdirSync(join(dir, '0'), { recursive: true });
  const database = await Database.open(join(dir, '0', 'p.rocksdb'));
  await database.write(pages);
  await database.flush();
  await database.close();
}

/** The one round that all pages of the store are from. */
async function storedRound() {
  const disk = await openDisk(dir);
  const pages = await (await disk.open('p')).read(KEYS);
  await disk.close();
  const number = Buffer.from(pages[0]!).readUInt32LE();
  expect(pages.filter((page) => !pageOf(number).equals(page!))).toEqual([]);
  return number;
}

test('pages are written, replaced, deleted and found again, apart from other stores', async () => {
  const disk = await openDisk(dir);
  const [store, other] = [await disk.open('../ticks.raw/0'), await disk.open('other')];
  await store.write(['a', 'b', 'c'].map((key) => ({ key, bytes: pageOf(1) })));
  await store.write([
    { key: 'a', bytes: undefined },
    { key: 'b', bytes: new Uint8Array(0) },
  ]);
  expect(await other.read(['c'])).toEqual([undefined]);
  await disk.remove('other');
  await disk.close();

  const again = await openDisk(dir);
  expect(again.id).toBe(disk.id);
  expect(await again.list()).toEqual(['../ticks.raw/0']);
  const pages = await (await again.open('../ticks.raw/0')).read(['c', 'a', 'b', 'c']);
  expect(pages).toEqual([pageOf(1), undefined, Buffer.alloc(0), pageOf(1)]);
  await again.close();
});

test.each([1, 16, 17, 49, 1024])('a read of %i keys answers each in its place', async (count) => {
  const store = await openScratchStore(dir);
  const pages = Array.from({ length: count }, (_, at) => (at % 3 === 1 ? undefined : Buffer.from([at, 7])));
  const keys = pages.map((_, at) => `k${at}`);
  await store.write(pages.map((bytes, at) => ({ key: keys[at], bytes })));
  expect(await store.read(keys)).toEqual(pages);
  await store.close();
});

test('disks that share a directory take a slot each, and a freed slot is taken first', async () => {
  const [first, second] = [await openDisk(dir), await openDisk(dir)];
  expect(second.id).not.toBe(first.id);
  await first.close();
  const third = await openDisk(dir);
  expect(third.id).toBe(first.id);
  await Promise.all([second.close(), third.close()]);
});

test('a directory that cannot be made names the setting', async () => {
  writeFileSync(join(dir, 'file'), '');
  await expect(openDisk(join(dir, 'file'))).rejects.toThrow(/state\.dir/);
});

test('SIGKILL frees the slot and leaves whole writes, with none that was acknowledged missing', async () => {
  for (const rounds of [1, 4, 8, 9, 17]) {
    const child = spawn(process.execPath, [WRITER, dir], { stdio: ['ignore', 'pipe', 'inherit'] });
    const exited = once(child, 'exit');
    const finished: number[] = [];
    for await (const line of createInterface(child.stdout)) if (finished.push(Number(line)) === rounds) break;
    await sleep(rounds % 5);
    child.kill('SIGKILL');
    await exited;
    expect(await storedRound()).toBeGreaterThanOrEqual(finished[rounds - 1]);
  }
});

// The lower limit stops a segment first, and the higher one RocksDB's log.
test.each([1000, 2500])(
  'a disk that takes only %i KB a file is fatal, and what was written before stays',
  async (kb) => {
    const child = spawn('bash', ['-c', `ulimit -f ${kb}; exec "$@"`, '-', process.execPath, WRITER, dir]);
    const exited = once(child, 'exit');
    const lines: string[] = [];
    for await (const line of createInterface(child.stdout)) lines.push(line);
    await exited;
    expect(lines.pop()).toBe('fatal disk_full');
    expect(await storedRound()).toBe(Number(lines.pop()));
  },
);

test.each([
  ['.blob', 'flip', 'damaged'],
  ['.blob', 'remove', 'damaged'],
  ['.segment', 'flip', 'damaged'],
  ['.segment', 'truncate', 'empty'],
  ['.segment', 'remove', 'empty'],
  ['.sst', 'flip', 'damaged'],
  ['.sst', 'truncate', 'empty'],
  ['MANIFEST', 'flip', 'empty'],
  ['CURRENT', 'truncate', 'empty'],
  ['CURRENT', 'remove', 'empty'],
])(
  'a store whose %s files suffer a %s is %s, never wrong, and works after a wipe',
  async (kind, harm, outcome) => {
    let disk = await openDisk(dir);
    await (await disk.open('p')).write(round(7));
    // Opening again turns the write-ahead log into tables.
    await disk.close();
    await storedRound();
    damage(kind === '.segment' ? 'p.segments' : 'database-v1', kind, harm);

    disk = await openDisk(dir);
    const store = await disk.open('p');
    if (outcome === 'empty') expect(await store.read(KEYS)).toEqual(KEYS.map(() => undefined));
    else await expect(store.read(KEYS)).rejects.toMatchObject({ remedy: 'rebuild', code: 'store_damaged' });
    await store.wipe();
    expect(await store.read([KEYS[0]])).toEqual([undefined]);
    await store.write(round(8));
    await disk.close();
    expect(await storedRound()).toBe(8);
  },
);

test.each([
  ['p.segments', '.segment', 'keeps its pages'],
  ['database-v1', '.blob', 'must be rebuilt too'],
])('after damage in %s to %s files, another open store %s', async (directory, kind, outcome) => {
  let disk = await openDisk(dir);
  await (await disk.open('p')).write(round(7));
  await disk.close();
  await storedRound();
  damage(directory, kind, 'flip');

  disk = await openDisk(dir);
  const [store, other] = [await disk.open('p'), await disk.open('p1')];
  await other.write(round(1));
  await expect(store.read(KEYS)).rejects.toMatchObject({ remedy: 'rebuild' });
  await store.wipe();
  await store.write(round(8));
  if (outcome === 'keeps its pages') expect(await other.read([KEYS[0]])).toEqual([pageOf(1)]);
  else {
    await expect(other.read([KEYS[0]])).rejects.toMatchObject({ remedy: 'rebuild' });
    await expect(other.write(round(2))).rejects.toMatchObject({ remedy: 'rebuild' });
  }
  await other.wipe();
  await other.write(round(2));
  await disk.close();
  expect(await storedRound()).toBe(8);
});

test('a key in the shared database has its golden bytes', async () => {
  const disk = await openDisk(dir);
  await (await disk.open('a/0')).write([{ key: 'root', bytes: pageOf(1) }]);
  await disk.close();
  const database = await Database.open(join(dir, '0', 'database-v1'));
  expect(await database.keys()).toEqual(['a%252F0.segments/root']);
  await database.close();
});

test('a removed store gives its disk back', async () => {
  const disk = await openDisk(dir);
  await (await disk.open('p')).write(round(7));
  await disk.close();
  await storedRound();
  const again = await openDisk(dir);
  await again.remove('p');
  await again.close();
  const files = readdirSync(dir, { recursive: true, encoding: 'utf8' });
  expect(files.filter((name) => /\.(blob|segment)/.test(name))).toEqual([]);
});

test('a store of version 0.1.0 is moved whole, over what an interrupted move left', async () => {
  // Some of these look like pointers.
  const old = [
    ...round(7),
    { key: 'i0000000', bytes: Buffer.alloc(18, 1) },
    { key: 'x0000000.0000', bytes: Buffer.alloc(4096, 'ff01', 'hex') },
    { key: 'index', bytes: Buffer.alloc(18, 'ff01', 'hex') },
    { key: 'empty', bytes: Buffer.alloc(0) },
  ];
  const disk = await openDisk(dir);
  await (await disk.open('p')).write([{ key: 'left', bytes: pageOf(1) }]);
  await writeSeparateStore(old);
  expect(await disk.list()).toEqual(['p']);
  const [left, ...pages] = await (await disk.open('p')).read(['left', ...old.map(({ key }) => key)]);
  await disk.close();
  expect([left, old.filter(({ bytes }, at) => !bytes.equals(pages[at]!))]).toEqual([undefined, []]);
  expect(readdirSync(join(dir, '0'))).not.toContain('p.rocksdb');
  expect(await storedRound()).toBe(7);
});

test.each(['.blob', '.sst', 'MANIFEST'])(
  'a store of version 0.1.0 with a damaged %s is empty',
  async (kind) => {
    await writeSeparateStore(round(7));
    damage('p.rocksdb', kind, 'flip');
    const disk = await openDisk(dir);
    expect(await (await disk.open('p')).read(KEYS)).toEqual(KEYS.map(() => undefined));
    await disk.close();
  },
);

test('a few long-lived pages do not keep dead ones on disk', async () => {
  const database = await Database.open(dir);
  for (let number = 1; number <= 12; number++) {
    await database.write([...round(number), { key: `kept-${number}`, bytes: pageOf(number) }]);
    await database.flush();
  }
  const blobBytes = () =>
    filesIn(dir).reduce(
      (sum, file) =>
        sum + (file.endsWith('.blob') ? (statSync(file, { throwIfNoEntry: false })?.size ?? 0) : 0),
      0,
    );
  await expect
    .poll(() => database.reclaim(0).then(blobBytes), { timeout: 30_000 })
    .toBeLessThan(6 * KEYS.length * 4096);
  expect(await database.read(['kept-1', KEYS[0]])).toEqual([pageOf(1), pageOf(12)]);
  await database.close();
});

test('a scratch store finishes its writes and leaves nothing behind', async () => {
  const store = await openScratchStore(dir);
  await store.write(round(1));
  expect(await store.read([KEYS[3]])).toEqual([pageOf(1)]);
  await Promise.all([store.write(round(2)), store.close()]);
  expect(readdirSync(dir)).toEqual([]);
});
