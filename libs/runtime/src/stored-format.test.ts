import { viewOf } from '@ticksieve/engine';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { crc32 } from './partitioners';
import { FULL_CREDIT } from './ports/codec';
import { RecordColumns } from './ports/records';
import { creditOf } from './state/binding';
import { Envelope, shareOf, Unwrapper } from './repartition/envelope';
import { decodeOffsetMetadata, encodeOffsetMetadata } from './task/offset-metadata';
import { manifestAt, mappingsOf, pageKeyAt, valueAt, writeManifest, writePage } from './changelog/records';
import { LocalStore } from './state/local-store';
import { reviveSettings } from './state/rules';
import { seal, unseal } from './state/sealed';

// The golden bytes of format version 1. Every later release must still read them.
const BINDING =
  '{"input":"raw","inputId":"t1","partitions":2,"identity":{"dedup.key":5},"accepted":true,"fits":["murmur2"]}';
const ENGINE =
  '{"horizonUs":null,"maxFutureUs":5,"graceUs":1,"sequenceWindow":9,"features":[{"name":"n","fn":"count","last":3}],"alerts":[]}';
const MANIFEST =
  '{"lineage":[["b",4],["a",2]],"offset":70,"seed":11,"symbols":3,' +
  `"rules":{"engine":${JSON.stringify(ENGINE)},"mapping":"{}","partitioner":"murmur2","cleanBytes":900},"binding":${BINDING}}`;
const MARK = `{"topicId":"t2","offset":12,"currentAtMs":1000,"exact":true,"manifest":${MANIFEST}}`;
const GOLDEN = {
  manifest: Buffer.concat([Buffer.from('9d7e1d6c01', 'hex'), Buffer.from(MANIFEST)]),
  mark: Buffer.concat([Buffer.from('66d23f0a01', 'hex'), Buffer.from(MARK)]),
  offsetMetadata: `ticksieve/1 {"offset":75,"instance":"one","lane":"all","binding":${BINDING},"checkpoint":["b",4]}`,
  envelope: Buffer.from('01 00000003 4022000000000000 408f400000000000 01 4b'.replaceAll(' ', ''), 'hex'),
};

function recordOf(key, value) {
  const records = new RecordColumns(1);
  records.count = 1;
  records.bytes = Buffer.concat([Buffer.from(key), value ?? Buffer.alloc(0)]);
  records.view = viewOf(records.bytes);
  records.keyLength[0] = records.valueAt[0] = key.length;
  records.valueLength[0] = value?.length ?? -1;
  return records;
}

function written(write) {
  const record = {};
  const bytes = Buffer.alloc(1024);
  write({
    bytes,
    begin: (key, at, length) => (
      (record.key = Buffer.from(key.buffer, key.byteOffset + at, length).toString()),
      0
    ),
    end: (length) => (record.value = length < 0 ? null : bytes.subarray(0, length)),
  });
  return record;
}

test('a checkpoint in the state topic', () => {
  const manifest = JSON.parse(MANIFEST);
  expect(written((out) => writeManifest(out, manifest))).toEqual({
    key: 'checkpoint',
    value: GOLDEN.manifest,
  });
  expect(manifestAt(recordOf('checkpoint', GOLDEN.manifest), 0)).toEqual(manifest);
  expect(reviveSettings(manifest.rules, { features: [] })).toEqual({
    ...JSON.parse(ENGINE),
    horizonUs: Infinity,
    holdsOutliers: false,
  });
});

test('a page and its deletion in the state topic', () => {
  expect(written((out) => writePage(out, 'root', Uint8Array.of(1, 2)))).toEqual({
    key: 'proot',
    value: Buffer.of(1, 2),
  });
  expect(written((out) => writePage(out, 'root', undefined))).toEqual({ key: 'proot', value: null });
  const deletion = recordOf('proot', null);
  expect([pageKeyAt(deletion, 0), valueAt(deletion, 0)]).toEqual(['root', undefined]);
});

test("a local store's mark", async () => {
  const store = { read: async (keys) => keys.map((key) => (key === '~mark' ? GOLDEN.mark : undefined)) };
  expect((await LocalStore.open(store, 't2', 0)).mark).toEqual(JSON.parse(MARK));
  await expect(LocalStore.open(store, 'another', 0)).rejects.toMatchObject({ remedy: 'rebuild' });
});

test("a committed offset's metadata", () => {
  const committed = { topic: 'raw', partition: 0, offset: 75, metadata: GOLDEN.offsetMetadata };
  const metadata = decodeOffsetMetadata(committed);
  expect(metadata).toMatchObject({ instance: 'one', lane: 'all', checkpoint: ['b', 4] });
  expect(encodeOffsetMetadata(metadata)).toBe(GOLDEN.offsetMetadata);
  expect(() => decodeOffsetMetadata({ ...committed, offset: 0 })).toThrow(/reset to 0 from outside/);
});

test('what a checkpoint says about its mappings', () => {
  const released = JSON.parse(MANIFEST);
  const credits = ({ binding }) => ['{}', '{"a":1}'].map((mapping) => creditOf(binding, '{}', mapping));
  expect([credits(released), mappingsOf(released)]).toEqual([[FULL_CREDIT, 0], ['{}']]);

  const added = ',"proof":{"mapping":-1549353149,"credit":7}},"formerMapping":"old"}';
  const manifest = JSON.parse(MANIFEST.replace(/}}$/, added));
  expect([credits(manifest), mappingsOf(manifest)]).toEqual([
    [7, 0],
    ['old', '{}'],
  ]);
});

const unwrap = (records) => new Unwrapper({ topic: 'via', partition: 0 }, 'raw', 1).unwrap(records);

test.each([
  ['raw', 1, GOLDEN.envelope.toString('hex')],
  ['raw', 2, '02 00000003 4022000000000000 408f400000000000 01 00 4b'],
  ['q', 2, '02 00000003 4022000000000000 408f400000000000 01 01 71 4b'],
])('a key of the repartition topic, from %s in version %i', (topic, version, hex) => {
  const golden = Buffer.from(hex.replaceAll(' ', ''), 'hex');
  const input = recordOf('K', null);
  [input.offset[0], input.timestampMs[0]] = [9, 1000];
  const envelope = new Envelope({ topic, partition: 3 }, 'raw');
  if (version === 2) expect(Buffer.from(envelope.view.buffer, 0, envelope.fill(input, 0))).toEqual(golden);

  const records = recordOf(golden, null);
  unwrap(records);
  const { places, index } = records.origins;
  expect([places[index[0]], records.offset[0], records.timestampMs[0]]).toEqual([
    { topic, partition: 3 },
    9,
    1000,
  ]);
  expect([records.keyLength[0], records.bytes[records.keyAt[0]]]).toEqual([1, 0x4b]);
});

test('a later version of each is refused by name', () => {
  const sealed = seal({});
  sealed[4] = 2;
  viewOf(sealed).setInt32(0, crc32(sealed, 4, sealed.length - 4));
  const newer = expect.objectContaining({ remedy: 'fatal', code: 'newer_format' });
  expect(() => unseal(sealed, 'It')).toThrow(newer);
  expect(() => decodeOffsetMetadata({ offset: 1, metadata: 'ticksieve/3 {}' })).toThrow(newer);
  expect(() => unwrap(recordOf(Buffer.from(GOLDEN.envelope).fill(4, 0, 1), null))).toThrow(newer);
});

test('a checkpoint with a changed byte, or cut short, asks for a rebuild', () => {
  const place = fc.nat(GOLDEN.manifest.length - 1);
  const damage = fc.property(place, fc.nat(255), (at, mask) => {
    const bytes = Buffer.from(GOLDEN.manifest);
    bytes[at] ^= mask;
    expect(() => unseal(mask === 0 ? bytes.subarray(0, at) : bytes, 'It')).toThrow(
      expect.objectContaining({ remedy: 'rebuild' }),
    );
  });
  fc.assert(damage, { seed: 1, numRuns: 1000 });
});

test('a key of the repartition topic in version 3 has the turns of its elements', () => {
  const hex = '03 00000003 4022000000000000 408f400000000000 01 01 71 01 0002 0000 00000004 0002 00000007 4b';
  const golden = Buffer.from(hex.replaceAll(' ', ''), 'hex');
  const turns = [
    { turn: 0, element: 4 },
    { turn: 2, element: 7 },
  ];
  const input = recordOf('K', null);
  [input.offset[0], input.timestampMs[0]] = [9, 1000];
  const envelope = new Envelope({ topic: 'q', partition: 3 }, 'raw');
  expect(Buffer.from(envelope.view.buffer, 0, envelope.fill(input, 0, { more: true, turns }))).toEqual(
    golden,
  );

  const records = recordOf(golden, null);
  expect(shareOf(records, 0)).toEqual({ more: true, turns });
  unwrap(records);
  expect([records.offset[0], records.keyLength[0], records.bytes[records.keyAt[0]]]).toEqual([9, 1, 0x4b]);
});

test('an offset inside a record is in version 2, which a release that would read its ticks again refuses', () => {
  const golden = `ticksieve/2 {"offset":75,"part":3,"instance":"one","lane":"all","binding":${BINDING}}`;
  const metadata = decodeOffsetMetadata({ topic: 'raw', partition: 0, offset: 75, metadata: golden });
  expect([metadata.part, encodeOffsetMetadata(metadata)]).toEqual([3, golden]);
});
