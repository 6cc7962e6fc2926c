import { createRequire } from 'node:module';
import { viewOf } from '@ticksieve/engine';
import { NO_HEADERS } from '@ticksieve/runtime';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { batchesOf, readFetched, resealed, withAttributes } from '../test-support/batches';
import { numbered, put, valuesOf } from '../test-support/records';
import { BatchWriter, type DraftBatch } from './batch-writer';
import { type Codec, loadCodec } from './compression';
import { At, Attribute, MAX_BATCH_BYTES } from './layout';

const SEEDED = { seed: 1, numRuns: 300 };
const UNREADABLE = { remedy: 'fatal', code: 'batch_unreadable' };
const HEADER = Buffer.from('\x02\x02h\x02v', 'latin1');

let codecs: Codec[];
beforeAll(async () => void (codecs = await Promise.all([1, 2, 3, 4].map(loadCodec))));

const plain = (values: string[], options = {}) =>
  batchesOf((writer) => values.forEach((value) => put(writer, 'k', value)), options);

/** Lengths on both sides of each width of a varint. */
const text = fc.option(
  fc.tuple(fc.constantFrom(0, 50, 60, 8180), fc.nat(14), fc.nat(255)).map(([base, more, byte]) =>
    String.fromCharCode(32 + (byte % 90), 33)
      .repeat(9000)
      .slice(0, base + more),
  ),
);
const records = fc.array(
  fc.record({
    key: text,
    value: text,
    timestampMs: fc.oneof(
      fc.integer({ min: 1.7e12, max: 1.7e12 + 9000 }),
      fc.integer({ min: -1, max: 4e12 }),
    ),
    hasHeader: fc.boolean(),
    slack: fc.constantFrom(0, 1, 70, 10_000),
  }),
  { maxLength: 40, size: 'max' },
);

test('records come back as written, whatever the widths guessed for them', () => {
  fc.assert(
    fc.property(records, fc.nat(4), fc.nat(50), (written, codec, skipped) => {
      const base = 2 ** 40;
      const batches = batchesOf(
        (writer) => {
          for (const { key, value, timestampMs, hasHeader, slack } of written) {
            writer.timestampMs = timestampMs;
            put(writer, key, value, hasHeader ? viewOf(HEADER) : NO_HEADERS, slack);
          }
        },
        { offset: base, codec: codecs[codec] },
      );
      const expected = written.map(({ key, value, timestampMs, hasHeader }, index) => ({
        offset: base + index,
        timestampMs,
        key,
        value,
        headers: hasHeader ? HEADER.toString('latin1') : '\0',
      }));
      // A broker starts with the batch that holds the offset.
      const from = batches.length > 0 ? Math.min(skipped, batches.readInt32BE(At.Count) - 1) : 0;
      expect(readFetched(batches, { offset: base + from })).toEqual({
        rows: expected.slice(from),
        position: base + written.length,
      });
    }),
    SEEDED,
  );
});

test.each([1000, 70_000, 5 << 20])(
  'no batch of several records passes a limit of %i bytes, or 500 KB',
  (limit) => {
    const drafts: DraftBatch[] = [];
    const writer = new BatchWriter((draft) => drafts.push(draft), limit);
    for (let index = 0; index < 30_000; index++) put(writer, 'key', 'v'.repeat(index === 7 ? 2000 : 100));
    const largest = Math.max(...drafts.filter(({ count }) => count > 1).map(({ length }) => length));
    const most = Math.min(limit, 500 << 10);
    expect(largest).toBeLessThanOrEqual(most);
    expect(largest).toBeGreaterThan(most - 200);
  },
);

test('a batch has the very bytes that another encoder gives it', async () => {
  const load = createRequire(import.meta.url);
  const encodeRecord = load('kafkajs/src/protocol/recordBatch/record/v0');
  const { RecordBatch } = load('kafkajs/src/protocol/recordBatch/v0');
  const values = [70, 3, 63, 64, 0, 55].map((length) => 'v'.repeat(length));
  const ours = batchesOf((writer) =>
    values.forEach((value, index) => {
      writer.timestampMs = 1000 + 100 * index;
      put(writer, 'key', value, viewOf(HEADER), 100);
    }),
  );
  const theirs = await RecordBatch({
    firstTimestamp: 1000,
    maxTimestamp: 1500,
    partitionLeaderEpoch: -1,
    lastOffsetDelta: 5,
    records: values.map((value, index) =>
      encodeRecord({
        key: 'key',
        value,
        headers: { h: 'v' },
        offsetDelta: index,
        timestampDelta: 100 * index,
      }),
    ),
  });
  expect(ours.toString('hex')).toBe(theirs.buffer.toString('hex'));
});

test("the broker's append time replaces the records' own", () => {
  const batch = plain(['a', 'b']);
  batch.writeBigInt64BE(42n, At.MaxTimestamp);
  expect(
    readFetched(withAttributes(batch, Attribute.LogAppendTime)).rows.map(({ timestampMs }) => timestampMs),
  ).toEqual([42, 42]);
});

test('a batch that compaction emptied is passed over, and a cut one waits for the next fetch', () => {
  const emptied = plain(numbered(5)).subarray(0, At.Records);
  emptied.writeInt32BE(0, At.Count);
  const cut = plain(numbered(9), { offset: 5 }).subarray(0, At.Records + 9);
  expect(readFetched(Buffer.concat([resealed(emptied), cut]))).toEqual({ rows: [], position: 5 });
});

test('exactly the committed records are read, with the aborted list in any order and from any offset', () => {
  const step = fc.record({
    producerId: fc.nat(2),
    action: fc.constantFrom('write', 'write', 'commit', 'abort'),
  });
  fc.assert(
    fc.property(
      fc.array(step, { maxLength: 30, size: 'max' }),
      fc.nat(10),
      fc.boolean(),
      (steps, from, reversed) => {
        const all = [...steps, ...[0, 1, 2].map((producerId) => ({ producerId, action: 'abort' }))];
        const open: number[][] = [[], [], []];
        const committed: number[] = [];
        const aborted: { producerId: number; firstOffset: number }[] = [];
        const batches = all.map(({ producerId, action }, offset) => {
          const key = Uint8Array.of(0, 0, 0, action === 'commit' ? 1 : 0);
          const batch = batchesOf((writer) => put(writer, key, 'value'), { offset, producerId });
          if (action === 'write') return (open[producerId].push(offset), batch);
          const ended = open[producerId].splice(0);
          if (action === 'commit') committed.push(...ended);
          else if (ended.length > 0 && offset >= from) aborted.push({ producerId, firstOffset: ended[0] });
          return withAttributes(batch, Attribute.Control);
        });
        const { rows, position } = readFetched(Buffer.concat(batches.slice(from)), {
          offset: from,
          aborted: reversed ? aborted.reverse() : aborted,
        });
        expect(rows.map(({ offset }) => offset)).toEqual(
          committed.filter((offset) => offset >= from).sort((a, b) => a - b),
        );
        expect(position).toBe(Math.max(all.length, from));
      },
    ),
    SEEDED,
  );
});

test('any flipped bit under the checksum is reported, after the records before it', () => {
  const [first, second] = [plain(['a']), plain(['b', 'c'], { offset: 1 })];
  for (let bit = At.Crc * 8; bit < second.length * 8; bit++) {
    const damaged = Buffer.from(second);
    damaged[bit >> 3] ^= 1 << (bit & 7);
    const { rows, position } = readFetched(Buffer.concat([first, damaged]));
    expect([valuesOf(rows), position]).toEqual([['a'], 1]);
    expect(readFetched(damaged, { offset: 1 })).toMatchObject({ rows: [], position: 1, error: UNREADABLE });
  }
});

test('damage that a checksum vouches for gives rising offsets or a coded error', () => {
  const harms = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });
  let errors = 0;
  fc.assert(
    fc.property(fc.nat(4), harms, fc.nat(3), (codec, changes, cut) => {
      const whole = plain(numbered(12, 20), { codec: codecs[codec] });
      const batch = whole.subarray(0, whole.length - (cut === 3 ? 5 : 0));
      for (const [at, byte] of changes) batch[At.Magic + (at % (batch.length - At.Magic))] = byte;
      const { rows, position, error } = readFetched(resealed(batch));
      if (error) errors++;
      if (error) expect(error).toMatchObject(UNREADABLE);
      expect(rows.every(({ offset }, row) => offset < (rows[row + 1]?.offset ?? position))).toBe(true);
      expect(
        rows.every(
          ({ key, value, headers }) => headers && `${key ?? ''}${value ?? ''}${headers}`.length < 400,
        ),
      ).toBe(true);
    }),
    { ...SEEDED, numRuns: 3000 },
  );
  expect(errors).toBeGreaterThan(1000);
});

test.each([1, 2, 3, 4])('a batch that codec %i would expand past the limit is refused', (id) => {
  const bomb = codecs[id - 1].compress(Buffer.alloc(MAX_BATCH_BYTES + 1));
  const batch = withAttributes(Buffer.concat([plain(['a']).subarray(0, At.Records), bomb]), id);
  expect(readFetched(batch).error).toMatchObject({
    ...UNREADABLE,
    message: expect.stringMatching(/64 MB|67108864/),
  });
});

test('a zstd frame that hides its size is stopped at the limit', () => {
  const repeatedByte = (last: number) => Buffer.of(0x02 | last, 0x00, 0x10, 0); // 128 KB of zeros
  const frame = (blocks: number) =>
    Buffer.concat([
      Buffer.from('28b52ffd0058', 'hex'),
      ...Array(blocks - 1).fill(repeatedByte(0)),
      repeatedByte(1),
    ]);
  expect(codecs[3].expand(frame(2))).toHaveLength(256 << 10);
  expect(() => codecs[3].expand(frame(100_000))).toThrow();
});
