import {
  appendFileSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { RocksStore } from './rocks-store';
import { TABLE_KEY } from './segmented-database';
import { type Keyspace, SharedDatabase } from './shared-database';
import { journalKey, pageOf } from './test-support/pages';

const [TABLE_PAGE, FILTER_PAGE] = ['x0000000.0000', 'f0000000.0000'];
const DAMAGED = { remedy: 'rebuild', code: 'store_damaged' };
let root: string;
let dir: string;
let shared: SharedDatabase;
let store: RocksStore;

beforeEach(async () => {
  root = mkdtempSync(join(tmpdir(), 'ticksieve-segments-test-'));
  dir = join(root, 'p');
  shared = new SharedDatabase(join(root, 'database'));
  store = new RocksStore(dir, shared, () => undefined);
  await store.open();
});
afterEach(async () => {
  await store.close();
  await shared.close();
  rmSync(root, { recursive: true, force: true });
});

const range = (from: number, count: number) => Array.from({ length: count }, (_, at) => from + at);
const puts = (numbers: number[]) =>
  numbers.map((number) => ({ key: journalKey(number), bytes: pageOf(number) }));
const deletes = (keys: string[]) => keys.map((key) => ({ key, bytes: undefined }));
const segments = () => readdirSync(dir).filter((name) => name.endsWith('.segment'));
const segmentBytes = () => segments().reduce((sum, name) => sum + statSync(join(dir, name)).size, 0);
const hex = (pages: (Uint8Array | undefined)[]) =>
  pages.map((page) => page && Buffer.from(page).toString('hex'));

/** Works on the store's RocksDB directly, and opens the store again afterwards. */
async function inRocksDb<T>(work: (database: Keyspace) => Promise<T>) {
  await store.close();
  const result = await work(await shared.keyspace('p'));
  await store.open();
  return result;
}

test('pointers and the segment table have their golden bytes', async () => {
  await store.write([
    { key: TABLE_PAGE, bytes: Buffer.alloc(4) },
    { key: journalKey(1), bytes: Buffer.from('123456789') },
  ]);
  await store.write(deletes([TABLE_PAGE]));
  expect(hex(await inRocksDb((database) => database.read([journalKey(1), TABLE_KEY])))).toEqual([
    'ff01' + '00000000' + '04000000' + '09000000' + '2639f4cb' + '00000000'.repeat(3),
    '010000000100000001000000' + '000000000d00000009000000' + '78303030303030302e30303030206930303030303031',
  ]);
});

/** The bytes of one span of each page, whether the store shows the page or returns it. */
async function glanceAt(keys: string[], from: number, to: number) {
  const shown: Uint8Array[] = [];
  const show = (index: number, page: Uint8Array) => void (shown[index] = page.slice(from, to));
  const pages = await store.read(
    Object.assign([...keys], { glance: { spans: keys.map(() => ({ from, to })), show } }),
  );
  return hex(pages.map((page, index) => shown[index] ?? page?.subarray(from, to)));
}

test('a glance checks the blocks that it shows, and reads no others', async () => {
  const bytes = Buffer.from(range(0, 16_384).map((at) => at % 251));
  await store.write([{ key: journalKey(1), bytes }]);
  writeFileSync(join(dir, '0.segment'), Buffer.from(bytes).fill(0, 9000, 9004));
  for (const [from, to] of [
    [0, 8],
    [4090, 4100],
    [16_380, 16_500],
  ])
    expect(await glanceAt([journalKey(1)], from, to)).toEqual(hex([bytes.subarray(from, to)]));
  await expect(glanceAt([journalKey(1)], 8190, 8200)).rejects.toMatchObject(DAMAGED);
});

test('the event loop runs during a glance at many pages, though all of them are at hand', async () => {
  await store.write(puts(range(0, 128)));
  const order: string[] = [];
  setImmediate(() => order.push('event loop'));
  const keys = range(0, 128).map(journalKey);
  const spans = keys.map(() => ({ from: 0, to: Infinity }));
  await store.read(Object.assign(keys, { glance: { spans, show: () => void order.push('page') } }));
  expect(order.slice(0, 2)).toEqual(['event loop', 'page']);
});

test('a pointer of an unknown version is damage', async () => {
  const bytes = Buffer.alloc(30).fill(0xff, 0, 2);
  await inRocksDb((database) => database.write([{ key: journalKey(1), bytes }]));
  await expect(store.read([journalKey(1)])).rejects.toMatchObject(DAMAGED);
});

test('any mix of overwrites, deletes and restarts reads like a map, and leaves no segment behind', async () => {
  let seed = 1;
  const below = (limit: number) => (seed = (seed * 48_271) % 0x7fffffff) % limit;
  const keys = [...range(0, 40).map(journalKey), TABLE_PAGE, FILTER_PAGE, 'ids'];
  const expected = new Map<string, Uint8Array | undefined>();
  for (let step = 1; step <= 120; step++) {
    const changes = range(0, 1 + below(20)).map(() => ({
      key: keys[below(keys.length)],
      bytes: below(4) === 0 ? undefined : Buffer.alloc([0, 30, 4096, 16_384][below(4)], below(256)),
    }));
    // A read that overlaps a write must still find its segments.
    await Promise.all([
      store.write(changes.slice(0, 5)),
      store.read(keys),
      glanceAt(keys, 0, 9),
      store.write(changes.slice(5)),
    ]);
    for (const { key, bytes } of changes) expected.set(key, bytes);
    if (step % 30 === 0) await store.open();
    const asked = range(0, 1 + below(30)).map(() => keys[below(keys.length)]);
    expect(hex(await store.read(asked))).toEqual(hex(asked.map((key) => expected.get(key))));
    expect(await glanceAt(asked, 20, 5000)).toEqual(
      hex(asked.map((key) => expected.get(key)?.subarray(20, 5000))),
    );
  }
  await store.write(deletes(keys));
  expect(segments()).toEqual([]);
});

test('a moving window of pages keeps little more than itself on disk', async () => {
  await store.write(puts(range(0, 2000)));
  for (let first = 0; first < 8000; first += 100) {
    await store.write([...deletes(range(first, 100).map(journalKey)), ...puts(range(first + 2000, 100))]);
    expect(segmentBytes()).toBeLessThan((first < 2000 ? 2 : 1.25) * 2000 * 4096);
  }
  const pages = await store.read(range(8000, 2000).map(journalKey));
  expect(pages.filter((page, at) => !pageOf(8000 + at).equals(page!))).toEqual([]);
});

test('bytes and files without pointers are removed on opening', async () => {
  await store.write(puts([0]));
  appendFileSync(join(dir, '0.segment'), 'torn');
  writeFileSync(join(dir, '1.segment'), 'torn');
  await store.open();
  expect([segments(), segmentBytes()]).toEqual([['0.segment'], 4096]);
  await store.write(puts([1]));
  expect(hex(await store.read([0, 1].map(journalKey)))).toEqual(hex([0, 1].map(pageOf)));
});

test.each([
  ['cut short', (file: string) => truncateSync(file, 5000)],
  ['removed', (file: string) => rmSync(file)],
  ['zeroed', (file: string) => writeFileSync(file, Buffer.alloc(10 * 4096))],
])('a segment that is %s under an open store is damage', async (_, harm) => {
  await store.write(puts(range(0, 10)));
  harm(join(dir, '0.segment'));
  await expect(store.read([journalKey(1)])).rejects.toMatchObject(DAMAGED);
  await expect(store.read(range(0, 10).map(journalKey))).rejects.toMatchObject(DAMAGED);
});
