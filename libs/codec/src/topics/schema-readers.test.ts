import { TickBatch } from '@ticksieve/engine';
import { encodeHeaders } from '@ticksieve/runtime';
import avsc from 'avsc';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createTickDecoder, createValuePrinter, type InputSettings } from '../index';
import { frame, MemoryRegistry, recordSchema } from '../test-support/memory-registry';
import { decodeAll, recordsOf } from '../test-support/records';

const TRADE = { symbol: 'A', event_time_us: 5, price: 1, qty: 2 };
const FIELDS = { symbol: 'string', event_time_us: 'long', price: 'double', qty: 'double' };
const BY_ID = { fields: { event_id: 'id' } };
const LACKS_ID = { remedy: 'retry', code: 'schema_lacks_id' };
const AWAITED = { remedy: 'retry', code: 'schema_awaited' };

function setUp(input: InputSettings = {}, asFirstRelease = false) {
  const registry = new MemoryRegistry(60_000);
  const decoder = createTickDecoder({ format: 'avro', topic: 't', input, registry, asFirstRelease });
  /** Registers a version with one more field, and gives a trade that has `x` in it. */
  const version = (name: string, ...aliases: string[]) => {
    const schema = recordSchema(FIELDS);
    const fields = [...schema.fields, { name, type: 'string', aliases }];
    return registry.writer({ ...schema, fields })({ ...TRADE, [name]: 'x' });
  };
  return { registry, version, decode: (...values: any[]) => decodeAll(decoder, values) };
}

describe('aliases', () => {
  test.each(['id', 'trade_id', 'tid'])('link every version to the name %s', async (name) => {
    const { version, decode } = setUp({ fields: { event_id: name } });
    const rows = await decode(version('id'), version('trade_id', 'id'), version('tid', 'trade_id'));
    expect(rows.map((row) => row.event_id)).toEqual(['x', 'x', 'x']);
  });

  test.each<[InputSettings, string, string]>([
    [{}, 'event_id', 'event_id'],
    [{}, 'source', 'source'],
    [{ dedupKey: ['serial'] }, 'serial', 'dedup_key'],
  ])('are followed under %j for %s', async (input, name, field) => {
    const { version, decode } = setUp(input);
    expect(await decode(version('renamed', name))).toMatchObject([{ [field]: 'x' }]);
  });

  test('are followed along a path, and give way to a field of that name', async () => {
    const { registry, decode } = setUp({ fields: { event_id: 'head.id', party: 'who' } });
    const head = { type: 'record', name: 'Head', fields: [{ name: 'n', type: 'string', aliases: ['id'] }] };
    const schema = recordSchema(FIELDS);
    const fields = [
      { name: 'header', type: ['null', head], aliases: ['head'] },
      { name: 'desk', type: 'string', aliases: ['who'] },
      { name: 'who', type: 'string' },
      ...schema.fields,
    ];
    const value = registry.writer({ ...schema, fields })({
      ...TRADE,
      header: { n: 'x' },
      desk: 'd',
      who: 'w',
    });
    expect(await decode(value)).toMatchObject([{ event_id: 'x', party: 'w' }]);
  });
});

describe('a schema without the id', () => {
  test.each<[InputSettings, string]>([
    [BY_ID, 'id'],
    [{}, 'event_id'],
    [{ dedupKey: ['event_time', 'serial'] }, 'serial'],
  ])('halts under %j until an alias links the names', async (input, name) => {
    const { version, decode } = setUp(input);
    const before = await decode(version(name));
    const renamed = version('renamed');
    await expect(decode(renamed)).rejects.toMatchObject({
      ...LACKS_ID,
      message: expect.stringContaining(`Schema 2 of the topic t has no field "${name}"`),
    });
    version('renamed', name);
    expect(await decode(renamed)).toEqual(before);
  });

  test('gives a review no verdict to rely on', async () => {
    const { registry, version } = setUp();
    const decoder = createTickDecoder({ format: 'avro', topic: 't', input: BY_ID, registry, review: true });
    expect(await decoder.decode(recordsOf([version('id')]), new TickBatch())).toBe(true);
    expect(await decoder.decode(recordsOf([version('other')]), new TickBatch())).toBe(false);
  });

  test('halts though no version ever had it', async () => {
    const { version, decode } = setUp(BY_ID);
    await expect(decode(version('other'))).rejects.toMatchObject(LACKS_ID);
  });

  test('does not halt for quotes, skipped or damaged records, or with an empty constant', async () => {
    const { registry, version, decode } = setUp({ ...BY_ID, skip: { other: ['x'] } });
    const quotes = recordSchema({ symbol: 'string', event_time_us: 'long', bid: 'double' }, 'Quote');
    const quote = registry.writer(quotes)({ ...TRADE, bid: 1 });
    const rows = await decode(version('id'), quote, version('other'), version('another').subarray(0, 9));
    expect(rows.map((row) => row.verdict)).toEqual([undefined, undefined, 'skipped', 'invalid']);

    const lenient = setUp({ ...BY_ID, constants: { event_id: '' } });
    const ticks = await lenient.decode(lenient.version('id'), lenient.version('other'));
    expect(ticks.map((row) => [row.event_id, row.verdict])).toEqual([
      ['x', undefined],
      [undefined, undefined],
    ]);
  });

  test('does not halt where only a later version has an id that no setting names', async () => {
    const { version, decode } = setUp();
    expect(await decode(version('other'), version('event_id'))).toMatchObject([TRADE, { event_id: 'x' }]);
  });
});

describe('an unknown id', () => {
  function withClock() {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const rig = setUp();
    /** Tries every ten seconds, and gives the seconds until there was a verdict. */
    async function pauseFor(value: Buffer) {
      for (let seconds = 0; ; seconds += 10, vi.advanceTimersByTime(10_000)) {
        const outcome = await rig.decode(value).catch((error) => error);
        expect(outcome).toMatchObject(Array.isArray(outcome) ? [{ verdict: 'invalid' }] : AWAITED);
        if (Array.isArray(outcome)) return seconds;
      }
    }
    return { ...rig, pauseFor };
  }
  const junk = (id: number) => frame(id, Buffer.alloc(1));

  test('is waited for, and an outage does not use the wait up', async () => {
    const { registry, version, decode } = withClock();
    const value = version('event_id');
    const schema = registry.schemas.pop()!;
    for (let tries = 0; tries < 5; tries++) await expect(decode(value)).rejects.toMatchObject(AWAITED);
    registry.failure = new Error('down');
    await expect(decode(value)).rejects.toThrow('down');
    registry.failure = undefined;
    vi.advanceTimersByTime(600_000);
    await expect(decode(value)).rejects.toMatchObject(AWAITED);
    registry.schemas.push(schema);
    expect(await decode(value)).toMatchObject([{ event_id: 'x' }]);
  });

  test('is waited for once, though each try has a new decoder', async () => {
    const { registry, pauseFor } = withClock();
    expect(await pauseFor(junk(7))).toBe(60);
    const decoder = createTickDecoder({ format: 'avro', topic: 't', input: {}, registry });
    expect(await decodeAll(decoder, [junk(7)])).toMatchObject([{ verdict: 'invalid' }]);
  });

  test('of junk holds the input up for three waits an hour at most', async () => {
    const { version, decode, pauseFor } = withClock();
    await decode(version('event_id'));
    const pauses = [];
    for (const id of [2_000_000, 7, 7, 8, 9, 10, 11]) pauses.push(await pauseFor(junk(id)));
    expect(pauses).toEqual([0, 60, 0, 60, 60, 0, 0]);
    vi.advanceTimersByTime(3_600_000);
    expect([await pauseFor(junk(7)), await pauseFor(junk(12))]).toEqual([0, 60]);
  });
});

function inHeader(framed: Buffer, header = framed.subarray(0, 5)) {
  return {
    value: framed.subarray(5),
    headers: Buffer.from(encodeHeaders({ __value_schema_id: header }).buffer),
  };
}

test('an id in the header comes before whatever the value starts with', async () => {
  const { registry, version, decode } = setUp();
  const prefixed = version('party');
  // These four fields and the symbol's length look like a prefix.
  const zeros = { a: 0, b: 0, c: 0, d: 0 };
  const framed = registry.writer(recordSchema({ a: 'int', b: 'int', c: 'int', d: 'int', ...FIELDS }))({
    ...TRADE,
    ...zeros,
  });
  const unsound = { ...inHeader(prefixed, Buffer.of(9)), value: prefixed };
  const values = [framed, inHeader(framed), inHeader(framed), inHeader(prefixed), prefixed, unsound];
  expect(await decode(...values)).toMatchObject(values.map(() => TRADE));
  const printed = await createValuePrinter(registry).print(recordsOf([inHeader(framed)]), 0);
  expect(JSON.parse(printed)).toEqual({ ...zeros, ...TRADE });
});

function withOddNames(registry: MemoryRegistry) {
  const schema = (namespace: string, field: string, symbol: string) => ({
    ...recordSchema({
      ...FIELDS,
      [field]: 'string',
      source: { type: 'enum', name: 'Venue', symbols: ['a_45_', symbol] },
      party: `${namespace}.Venue`,
    }),
    namespace,
  });
  const body = avsc.Type.forSchema(schema('n', 'f', 's') as any).toBuffer({
    ...TRADE,
    ...{ f: 'x', source: 's', party: 'a_45_' },
  });
  return frame(registry.idOf(JSON.stringify(schema('com.my-firm.1md', 'trade-id', 'börse'))), body);
}

test("names need not follow Avro's rules", async () => {
  const { registry, decode } = setUp({ fields: { event_id: 'trade-id' } });
  expect(await decode(withOddNames(registry))).toMatchObject([
    { ...TRADE, event_id: 'x', source: 'börse', party: 'a_45_' },
  ]);
});

test('input that the first release committed is read as it was then', async () => {
  const { registry, version, decode } = setUp(BY_ID, true);
  const rows = await decode(
    version('id'),
    version('n', 'id'),
    inHeader(version('id')),
    withOddNames(registry),
  );
  expect(rows.map((row) => row.verdict ?? row.event_id)).toEqual(['x', undefined, 'invalid', 'invalid']);
});
