import { TickBatch, viewOf } from '@ticksieve/engine';
import avsc from 'avsc';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { layoutOf } from '../formats/avro/avro-paths';
import { compileReader } from '../formats/avro/reader-compiler';
import { parseSchema } from '../formats/avro/schema-tree';
import { JsonScanner } from '../formats/json/json-scanner';
import { checkInputSettings, createTickDecoder, openTickFile } from '../index';
import { recordSchema } from '../test-support/memory-registry';
import { decodeAll, recordsOf, rowsOf } from '../test-support/records';
import { Cells } from './cells';
import { makePlans } from './plan';
import { RecordMapper } from './record-mapper';

const folder = mkdtempSync(join(tmpdir(), 'ticksieve-lists-'));
afterAll(() => rmSync(folder, { recursive: true }));

const constants = { symbol: 'A', event_time_us: 1, qty: 1 };

/** Each row's price, bid or verdict. */
async function read(inputs: any[], records: unknown[] | string, name = 'a.jsonl') {
  const text = typeof records === 'string' ? records : records.map((each) => JSON.stringify(each)).join('\n');
  writeFileSync(join(folder, name), text);
  const entries = inputs.map((input) => ({ ...input, constants: { ...constants, ...input.constants } }));
  const file = await openTickFile(join(folder, name), entries);
  const batch = new TickBatch(3);
  const rows: any[] = [];
  try {
    while (await file.next(batch)) rows.push(...rowsOf(batch));
  } finally {
    await file.close();
  }
  return rows.map((row) => row.detail ?? row.verdict ?? row.price ?? `bid ${row.bid}`);
}

describe('*', () => {
  it('walks a list, and leaves nothing of one element in the next', async () => {
    const records = [{ d: [{ p: 1 }, { p: 2, k: 'x' }, { p: 3 }, { p: 4 }] }, { d: [] }, {}, { d: { p: 5 } }];
    const rows = await read([{ fields: { price: 'd.*.p' }, skip: { 'd.*.k': ['x'] } }], records);
    expect(rows).toEqual([1, 'skipped', 3, 4, 'skipped', 'skipped', 'skipped']);
  });

  it('reads records that are arrays', async () => {
    expect(await read([{ fields: { price: '*.p' } }], [[{ p: 1 }, { p: 2 }]])).toEqual([1, 2]);
    expect(await read([{ fields: { price: '1.*.0' } }], [[7, [[1], [2]]], {}])).toEqual([1, 2, 'skipped']);
  });

  it.each([
    [{ price: 'a.*.p', qty: 'b.*.q' }, 'walk different lists'],
    [{ price: 'a.*.b.*.p' }, 'a list inside a list'],
  ])('is refused in %j', (fields, words) => {
    expect(() => checkInputSettings({ fields })).toThrow(words);
  });

  it('rejects a record past its limits as one', async () => {
    const records = [
      { d: [1] },
      { d: Array(100_001).fill(1) },
      { d: [1, 2], party: 'x'.repeat(4097) },
      { d: [2] },
    ];
    expect(await read([{ fields: { price: 'd.*' } }], records)).toEqual([
      1,
      expect.stringContaining('more than 100000 elements'),
      expect.stringContaining('party has 4097 bytes'),
      2,
    ]);
  });

  it('walks an Avro array in a union and in blocks', () => {
    const items = ['null', recordSchema({ p: 'double', id: ['null', 'string'] }, 'Item')];
    const schema = recordSchema({ d: ['null', { type: 'array', items }], s: 'string' });
    const item = avsc.Type.forSchema(items as any);
    const [first, ...others] = [
      { p: 1, id: 'a' },
      { p: 2, id: null },
      { p: 3, id: 'c' },
    ].map((each) => item.toBuffer(each));
    // A block of -1 items gives its size, and one of 2 does not.
    const value = Buffer.from([2, 1, 2 * first.length, ...first, 4, ...Buffer.concat(others), 0, 2, 0x42]);
    const plans = makePlans([{ fields: { symbol: 's', price: 'd.*.p', event_id: 'd.*.id' } }]);
    const root = parseSchema(JSON.stringify(schema));
    const mapper = new RecordMapper(plans, layoutOf(root, plans[0].paths));
    const batch = new TickBatch();
    compileReader(root, mapper, 0)(recordsOf([value, Buffer.from([0, 2, 0x43])]), batch, 0, 0, 2, () => {
      for (let index = 0, rows = mapper.open(); index < rows; index++)
        mapper.map(batch, batch.addRow(), index);
    });
    expect(
      rowsOf(batch).map(({ symbol, price, event_id, verdict }) => [symbol, verdict ?? price, event_id]),
    ).toEqual([
      ['B', 1, 'a'],
      ['B', 2, undefined],
      ['B', 3, 'c'],
      ['C', 'skipped', undefined],
    ]);
  });
});

it('keeps the scalars of a wanted list, also where a position in it is wanted', () => {
  const cells = new Cells(2);
  const bytes = Buffer.from('{"c":[1,null,{"x":["no"]},"a\\n"]}');
  new JsonScanner(['c', 'c.2.x'], cells).scan(bytes, viewOf(bytes), 0, bytes.length);
  const items: string[] = [];
  cells.someItem(0, (item) => items.unshift(cells.stringOf(item)) < 0);
  expect(items).toEqual(['1', 'a\n']);
});

describe('a price at one position', () => {
  it('stops a topic only before a sound tick', async () => {
    const [one, several] = ['{"d":[{"p":1}]}', '{"d":[{"p":1},{"p":2}]}'];
    const input = { constants, fields: { price: 'd.0.p' } };
    const decoder = () => createTickDecoder({ topic: 't', format: 'json', input } as any);
    await expect(decodeAll(decoder(), [several, one])).rejects.toThrow('d.*.p');
    expect(await decodeAll(decoder(), [one, several])).toMatchObject([
      { price: 1 },
      { verdict: 'invalid', detail: expect.stringContaining('d.*.p') },
    ]);
  });

  it.each([
    ['d.0.p', [{ d: [{ p: 1 }] }, { d: [{ p: 1 }, { p: 2 }] }], 'd.*.p'],
    [
      '1.0.0',
      [
        [
          7,
          [
            [1, 1],
            [2, 1],
          ],
          'trade',
        ],
      ],
      '1.*.0',
    ],
    ['d.0.p', [{ d: [{ p: 1 }, ...Array(40).fill({ status: 'open' }), { p: 2 }] }], 'd.*.p'],
    ['d.5.p', [{ d: [{}, {}, {}, {}, { p: 1 }, { p: 2 }] }], 'd.*.p'],
    ['e.0.d.*.p', [{ e: [{ d: [{ p: 1 }] }, ...Array(40).fill({}), { d: [{ p: 2 }] }] }], 'e.*.d.*.p'],
    ['d.*.f.0.p', [{ d: [{ f: [{ p: 1 }, {}, {}, {}, {}, { p: 2 }] }] }], 'd.*.f.*.p'],
    ['0.p', [[{ p: 1 }, { p: 2 }]], '*.p'],
    ['e.0.d.*.p', [{ e: [{ d: [{ p: 1 }] }, { d: [{ p: 2 }] }] }], 'e.*.d.*.p'],
  ])('stops at %s', async (price, records, path) => {
    await expect(read([{ fields: { price } }], records)).rejects.toThrow(` ${path}`);
  });

  it.each([
    [{ fields: { price: 'd.1.p' } }, { d: [{ status: 'open' }, { p: 1 }, {}] }],
    [{ fields: { price: 't.0' } }, { t: [1, 2] }],
    [{ fields: { price: '2.1' } }, [7, 'te', [9, 1]]],
    [{ fields: { price: '0.0', symbol: '1.0' } }, [[1], ['A']]],
    [{ fields: { price: 'b.0.0' }, constants: { kind: 'QUOTE' } }, { b: [[1], [2]] }],
    [{ fields: { price: 'p', bid: 'b.0.0' } }, { p: 1, b: [[1], [2]] }],
  ])('is read in %j', async (input, record) => {
    expect(await read([input], [record])).toEqual([1]);
  });
});

describe('several entries', () => {
  const trades = { when: "e == 'trade'", fields: { price: 'd.*.p' } };
  const quotes = { when: "e == 'book'", fields: { bid: 'b' }, constants: { kind: 'QUOTE' } };

  it('give a record to the first that fits, each with its own list or none', async () => {
    const levels = { ...quotes, when: "e == 'levels' || e == 'book'", fields: { bid: 'l.*.0' } };
    const d = [{ p: 1 }, { p: 2 }];
    const records = ['book', 'trade', 'pong', 'levels'].map((e) => ({ e, d, b: 9, l: [[7], [8]] }));
    expect(await read([trades, quotes, levels], records)).toEqual([
      'bid 9',
      1,
      2,
      'skipped',
      'bid 7',
      'bid 8',
    ]);
  });

  it('share the elements of one list', async () => {
    const entries = [
      { when: "col('*.e') == 'T'", fields: { price: '*.p' } },
      { ...quotes, when: "col('*.e') == 'Q'", fields: { bid: '*.p' } },
    ];
    const records = ['QTX', 'Q', 'XX', ''].map((types) => [...types].map((e, p) => ({ e, p })));
    expect(await read(entries, records)).toEqual([
      'bid 0',
      1,
      'skipped',
      'bid 0',
      'skipped',
      'skipped',
      'skipped',
    ]);
  });

  it('are not hidden by one without when that does not fit the file', async () => {
    const entries = [
      { topic: 't', fields: { price: 'p' } },
      { ...quotes, topic: 'q' },
    ];
    expect(await read(entries, [{ e: 'book', b: 9 }])).toEqual(['bid 9']);
    expect(await read(entries, [{ p: 1 }])).toEqual([1]);
    expect(await read(entries, 'e,b\nbook,9\nhalt,\n', 'a.csv')).toEqual(['bid 9', 'skipped']);
  });

  it('stop at a row whose entry lacks a column', async () => {
    const entries = [{ ...trades, fields: { price: 'typo' } }, quotes];
    expect(await read(entries, 'e,b\nbook,9\nhalt,\n', 'a.csv')).toEqual(['bid 9', 'skipped']);
    await expect(read(entries, 'e,b\nbook,9\ntrade,1\n', 'a.csv')).rejects.toThrow('"typo"');
  });
});
