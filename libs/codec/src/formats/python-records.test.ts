import { encodeHeaders } from '@ticksieve/runtime';
import { PYTHON_SCHEMAS, pythonRecord } from '@ticksieve/testkit';
import { describe, expect, test } from 'vitest';
import {
  checkTopicSchema,
  createTickDecoder,
  createValuePrinter,
  type InputSettings,
  type StoredSchema,
} from '../index';
import { MemoryRegistry } from '../test-support/memory-registry';
import { decodeTicks, recordsOf } from '../test-support/records';

type Name = Parameters<typeof pythonRecord>[0];

class PythonRegistry extends MemoryRegistry {
  readonly stored;

  constructor(form: 'schema' | 'text') {
    super();
    this.stored = PYTHON_SCHEMAS.map((each) => ({ ...each, schema: each[form] ?? each.schema }));
  }

  override async schema(id: number | string) {
    return this.stored.find((each) => each.id === id || each.guid === id);
  }

  override async versions(subject?: string) {
    return this.stored.filter((each) => each.subject === subject);
  }

  override async latest(subject?: string) {
    return (await this.versions(subject))[0];
  }

  override async referencesOf({ references = [] }: StoredSchema): Promise<any[]> {
    const found = [];
    for (const { name, subject } of references) {
      const inner = await this.latest(subject);
      found.push(...(await this.referencesOf(inner)), { name, schema: inner.schema });
    }
    return found;
  }
}

function record(name: Name) {
  const { value, schemaHeader } = pythonRecord(name);
  if (schemaHeader === undefined) return { value };
  const { buffer, byteOffset, byteLength } = encodeHeaders({ __value_schema_id: schemaHeader });
  return { value, headers: Buffer.from(buffer, byteOffset, byteLength) };
}

const TRADES = {
  fields: {
    symbol: 'instrument.symbol',
    source: 'instrument.venue.mic',
    event_time: 'time',
    event_id: 'trade_id',
    party: 'tags.desk',
  },
  values: { side: { SIDE_UNSPECIFIED: '', SIDE_BUY: 'BUY', SIDE_SELL: 'SELL' } },
};
const IBM = { symbol: 'IBM', source: 'XNYS', event_time_us: 1_700_000_000_123_456, kind: 'TRADE' };

describe.each(['schema', 'text'] as const)('Protobuf, with the registry giving the %s', (form) => {
  const registry = new PythonRegistry(form);
  const read = (input: InputSettings, ...names: Name[]) =>
    decodeTicks(createTickDecoder({ format: 'auto', topic: 'feed', input, registry }), names.map(record));
  const print = async (name: Name) => createValuePrinter(registry).print(recordsOf([record(name)]), 0);

  test('references, a Timestamp, a wrapper, an enum, a map and every digit of an id are read', async () => {
    expect(await read(TRADES, 'trade')).toEqual([
      {
        ...IBM,
        event_id: '18446744073709551615',
        seq: 7,
        side: 'SELL',
        price: 141.25,
        qty: 300,
        bid: 0,
        ask: 141.5,
        party: 'd1',
      },
    ]);
  });

  test('a zero that proto3 leaves out is a price or a size, but no id, seq or side of a quote', async () => {
    const expected = [{ ...IBM, side: 'UNKNOWN', price: 0, qty: 0 }];
    expect(await read(TRADES, 'zeros')).toEqual(expected);
    expect(await read({ ...TRADES, skip: { seq: [9], ask: [9], time: [9], price: [9] } }, 'zeros')).toEqual(
      expected,
    );
  });

  test('a packed list is seen by skip and by has', async () => {
    for (const input of [{ skip: { conditions: [37] } }, { when: '!has(conditions, 37)' }]) {
      const rows = await read({ ...TRADES, ...input }, 'trade', 'oddLot');
      expect(rows.map((row) => row.verdict)).toEqual([undefined, 'skipped']);
    }
  });

  test('message indexes choose the message, in the value or the header, and * walks its list', async () => {
    const fields = { event_id: 'fills.*.id', price: 'fills.*.price', qty: 'fills.*.qty' };
    const fill = { symbol: 'CL', event_time_us: 1_700_000_000_123_000 };
    const fills = [
      { ...fill, event_id: '9007199254740993', price: 10.05, qty: 1.5 },
      { ...fill, event_id: '2', price: -0.5 },
    ];
    const rows = await read({ fields }, 'batch', 'batchByHeader');
    expect(rows).toMatchObject([...fills, ...fills]);
    expect(rows[1].qty).toBeUndefined();
    const inner = Object.entries({ ...fields, symbol: 'symbol', event_time_ms: 'event_time_ms' });
    const inOneof = { fields: Object.fromEntries(inner.map(([field, path]) => [field, `batch.${path}`])) };
    expect(await read(inOneof, 'envelope', 'status')).toMatchObject([...fills, { verdict: 'skipped' }]);
  });

  test('proto2 keeps a zero that was set, has defaults, and passes over a group', async () => {
    expect(await read({}, 'proto2')).toMatchObject([
      { symbol: 'T', event_time_us: 5, seq: 0, price: 2, qty: 0.5, party: 'p' },
    ]);
  });

  test('records are printed as their paths see them', async () => {
    expect(await print('trade')).toBe(
      '{"instrument":{"symbol":"IBM","venue":{"mic":"XNYS"}},"time":"2023-11-14T22:13:20.123456789Z","trade_id":18446744073709551615,"seq":7,"side":"SIDE_SELL","price":141.25,"qty":300,"bid":0,"ask":141.5,"conditions":[12,-1],"tags":{"other":"x","desk":"d1"}}',
    );
    expect(await print('batchByHeader')).toBe(
      '{"fills":[{"id":9007199254740993,"price":10.05,"qty":1.5},{"id":2,"price":-0.5}],"symbol":"CL","event_time_ms":1700000000123}',
    );
    expect(await print('status')).toBe('{"status":{"text":"open"}}');
  });

  test('the check names what no message has', async () => {
    expect(await checkTopicSchema(registry, 'feed', TRADES)).toBeUndefined();
    const fields = { ...TRADES.fields, price: 'px' };
    expect(await checkTopicSchema(registry, 'feed', { fields })).toBe(
      'input.fields.price names "px", but there is no such column.',
    );
  });
});

describe('JSON Schema', () => {
  const registry = new PythonRegistry('schema');
  const input = { fields: { symbol: 'instrument.symbol', event_time: 'time', event_id: 'id' } };
  const { value } = record('json');

  test('is read beside plain JSON, and a damaged record is invalid', async () => {
    const decoder = createTickDecoder({
      format: 'auto',
      topic: 'json',
      cleanTopic: 'clean',
      input,
      registry,
    });
    const tick = {
      symbol: 'IBM',
      event_id: '9223372036854775807',
      event_time_us: 1_700_000_000_500_000,
      qty: 3,
    };
    const rows = await decodeTicks(decoder, [
      value,
      value.subarray(5),
      value.subarray(0, 30),
      value.subarray(0, 5),
    ]);
    expect(rows).toMatchObject([tick, tick, { verdict: 'invalid' }, { verdict: 'invalid' }]);
    expect(registry.subjects['clean-value']).toHaveLength(1);
    expect(await createValuePrinter(registry).print(recordsOf([value]), 0)).toBe(value.toString('utf8', 5));
  });

  test('the check follows references', async () => {
    expect(await checkTopicSchema(registry, 'json', input)).toBeUndefined();
    const fields = { ...input.fields, symbol: 'instrument.ticker' };
    expect(await checkTopicSchema(registry, 'json', { fields })).toMatch(
      /"instrument.ticker", but there is no such/,
    );
  });

  test.each(['avro', 'protobuf', 'json'] as const)(
    'under the format %s, the stop names json-schema',
    async (format) => {
      const decoder = createTickDecoder({ format, topic: 'json', input, registry });
      await expect(decodeTicks(decoder, Array(20).fill(value))).rejects.toThrow(
        /Set input.format to .*json-schema/,
      );
    },
  );
});
