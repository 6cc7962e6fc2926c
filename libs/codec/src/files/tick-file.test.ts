import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createWriteStream, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { TickBatch } from '@ticksieve/engine';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { openKeyedFile, openTickFile, sampleFile, TextBuffer, type InputSettings } from '../index';
import { rowsOf } from '../test-support/records';

const folder = mkdtempSync(join(tmpdir(), 'ticksieve-files-'));
afterAll(() => rmSync(folder, { recursive: true }));

function save(content: string | Buffer, name = 'a.csv') {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

async function read(content: string | Buffer, input: InputSettings = {}, name?: string) {
  const file = await openTickFile(save(content, name), input);
  const batch = new TickBatch();
  const rows = [];
  try {
    while (await file.next(batch))
      rows.push(...rowsOf(batch).map((row, i) => ({ ...row, line: file.line(i), raw: file.raw(i) })));
    return Object.assign(rows, { warnings: file.warnings() });
  } finally {
    await file.close();
  }
}

const HEADER = 'symbol,event_time_ms,price,qty\n';
const CSV = `${HEADER}000001,1,1.5,2\né,2,3,4\n`;
const TICKS = [
  { symbol: '000001', event_time_us: 1000, price: 1.5, qty: 2 },
  { symbol: 'é', event_time_us: 2000, price: 3, qty: 4 },
];
const JSONL = TICKS.map((tick) => `${JSON.stringify(tick)}\n`).join('');

test.each<[string, string | Buffer, string?, InputSettings?]>([
  ['a byte-order mark and CRLF', `\ufeff${CSV.replaceAll('\n', '\r\n')}`],
  ['mixed line ends and none at the end', CSV.replace('\n', '\r').trim()],
  ['semicolons', CSV.replaceAll(',', ';')],
  ['decimal commas', CSV.replaceAll(',', ';').replace('.', ',')],
  ['quoted decimal commas', CSV.replace('1.5', '"1,5"')],
  ['tabs', CSV.replaceAll(',', '\t')],
  ['capitals in the header', CSV.replace(HEADER, HEADER.toUpperCase())],
  ['quotes after spaces', CSV.replace(/[^,\n]+/g, ' "$&" ')],
  ['a title', `sep=,\nTrades, "final\nsymbol,all\n\n${CSV}`],
  ['empty rows', CSV.replaceAll('\n', '\n\n  \n,,,\n')],
  ['a separator after each data row', CSV.replace(/\d\n/g, (end) => `${end[0]},\n`)],
  ['remarks', CSV.replace('2\n', '2   # late, "again"\n').replace('4\n', '4#x\n')],
  ['no header', CSV.replace(HEADER, ''), 'a.csv', { columns: HEADER.trim().split(',') }],
  ['gzip', gzipSync(CSV), 'a.CSV.gz'],
  ['JSON Lines', `\ufeff${JSONL.replaceAll('\n', '\r\n \n')}`, 'a.jsonl'],
  ['a Markdown fence', `\`\`\`csv\n${CSV}\`\`\`\n`],
  ['a fence and a comment in JSON', `\`\`\`jsonl\n// exported\n${JSONL}\`\`\``, 'a.jsonl'],
  ['one JSON array', JSON.stringify(TICKS), 'a.json'],
  ['objects over several lines', TICKS.map((tick) => JSON.stringify(tick, null, 2)).join('\n'), 'dump'],
  ['gzipped JSON Lines under any name', gzipSync(JSONL), 'dump'],
])('a file with %s gives the same ticks', async (_, content, name, input) => {
  const rows = await read(content, input, name);
  expect([...rows]).toMatchObject(TICKS);
  expect(rows.filter((row) => row.verdict)).toEqual([]);
});

test.each(['', '\n\n', HEADER])('%j has no rows', async (content) =>
  expect(await read(content)).toHaveLength(0),
);

const semicolons = (...rows: string[]) =>
  `symbol;event_time_s;price;qty\n${rows.map((row) => `A.1;${row}\n`).join('')}`;

test('decimal commas bring their thousands separators with them', async () => {
  const rows = await read(
    semicolons('1,5;-99,75;2.000', "2;1.234.567,5;1'000", '3;1\u00a0234,5;1,234', '4;2,5E-3;0,125'),
  );
  expect(rows.map((row) => [row.symbol, row.event_time_us, row.price, row.qty])).toEqual([
    ['A.1', 1_500_000, -99.75, 2000],
    ['A.1', 2_000_000, 1_234_567.5, 1000],
    ['A.1', 3_000_000, 1234.5, 1.234],
    ['A.1', 4_000_000, 0.0025, 0.125],
  ]);
});

test.each([
  ['either way', '1;1,234;1'],
  ['beside a decimal point', '1;99,75;0.5'],
])('a comma that is not clearly decimal, being %s, is rejected by name', async (_, row) => {
  const rows = await read(semicolons('1;7;1', row));
  expect(JSON.stringify(rows[1])).toMatch(/price is not a number.*decimal point/);
});

test.each([
  ['1;$1,234.5;1,000', 1234.5],
  ['1;99.75;1,000', 99.75],
  ['1;12,5 €;1.000', 12.5],
  ['1;1.234.567;1.000 €', 1_234_567],
])('the file settles the thousand in %s', async (row, price) =>
  expect([...(await read(semicolons(row)))]).toMatchObject([{ price, qty: 1000 }]),
);

test.each([0, 2])('a JSON array of over 1 MiB, indented by %i, keeps its line numbers', async (indent) => {
  const ticks = Array.from({ length: 20_000 }, (_, i) => ({ ...TICKS[1], event_time_us: i }));
  const rows = await read(JSON.stringify(ticks, null, indent), {}, 'a.json');
  expect(rows).toHaveLength(ticks.length);
  expect(
    rows.filter(
      (row, i) =>
        row.line !== (indent ? 2 + 6 * i : 1) || JSON.parse(row.raw).event_time_us !== i || row.verdict,
    ),
  ).toEqual([]);
});

test('one stray comma does not make thousands of prices with three decimals', async () => {
  const rows = await read(semicolons('1;100.250;1', '2;99,75;1', '3;100.125;1'));
  expect(rows.map((row) => row.verdict ?? row.price)).toEqual([100.25, 'invalid', 100.125]);
});

test('a decimal point far into a file with decimal commas is rejected by name', async () => {
  const rows = await read(semicolons(...Array(70_000).fill('1;99,75;1'), '2;99.75;1'));
  expect(rows.filter((row) => row.verdict)).toHaveLength(1);
  expect(JSON.stringify(rows.at(-1))).toMatch(/price is .*99\.75.*decimal comma/);
});

test('# is data anywhere but after a number in the last cell', async () => {
  const rows = await read(
    'symbol,event_time_ms,price,qty,event_id\n#A,1,1,1,12#3\nA,1,1,1,a #b\nA,1,1,1,12 # c\nA,1,1 # d,1,e\n',
  );
  expect(rows.map((row) => row.verdict ?? `${row.symbol} ${row.event_id}`)).toEqual([
    '#A 12#3',
    'A a #b',
    'A 12',
    'invalid',
  ]);
});

test('a malformed row is rejected whole, and costs no other', async () => {
  const lines = [
    'A,1,1,1',
    '"A,2,1,1',
    'A,3,1,1',
    'A,4,1,234.5,1',
    'A,5,1',
    '"A\r\nB",6,1,1',
    '\xff,7,1,1',
    'A,8,1,1',
  ];
  const rows = await read(Buffer.from(HEADER + lines.join('\n'), 'latin1'));
  expect(rows.map((row) => [row.line, row.detail?.slice(0, 22) ?? row.symbol])).toEqual([
    [2, 'A'],
    [3, 'the row has a quote th'],
    [4, 'A'],
    [5, 'the row has 5 cells fo'],
    [6, 'the row has 3 cells fo'],
    [7, 'A\nB'],
    [9, 'symbol is not UTF-8 te'],
    [10, 'A'],
  ]);
  expect(rows.slice(0, 6).map((row) => row.raw)).toEqual(lines.slice(0, 6));
});

test('records and line numbers survive the edges of chunks', async () => {
  const symbol = (i: number) => `A${'é'.repeat(i % 7)}\n\n${i}`;
  const rows = await read(
    HEADER +
      Array.from({ length: 8000 }, (_, i) => `"${symbol(i)}",${i},1,1\n`)
        .join('')
        .replaceAll('\n', '\r\n'),
  );
  expect(rows).toHaveLength(8000);
  expect(rows.filter((row, i) => row.symbol !== symbol(i) || row.line !== 2 + 3 * i || row.verdict)).toEqual(
    [],
  );
});

test.each<[string | Buffer, string, RegExp]>([
  ['symbol,time,price,qty\nA,1,1,1', 'a.csv', /no column for event_time.*input\.fields\.event_time.*"time"/],
  ['A,1,1,1\nB,1,1,1', 'a.csv', /input\.columns/],
  [`${HEADER.trim()},qty\n`, 'a.csv', /2 columns named "qty"/],
  [Buffer.from(`\ufeff${CSV}`, 'utf16le'), 'a.csv', /not UTF-8.*input\.encoding to utf-16le/],
  [Buffer.from('\xca\xb1\xbc\xe4,price,qty\n1,1,1', 'latin1'), 'a.csv', /Line 1 .*input\.encoding/],
  [`PK\x03\x04${'\0'.repeat(26)}a.csv`, 'a.zip', /is a zip file.*unzip -p/],
  [`PK\x03\x04${'\0'.repeat(26)}[Content_Types].xml`, 'a.xlsx', /Excel workbook.*as CSV/],
  [gzipSync(`${'a.csv'.padEnd(257, '\0')}ustar\0`), 'a.tar.gz', /tar archive/],
  [JSON.stringify(TICKS).slice(0, -1), 'a.json', /array is not closed/],
  [`[\n{"a":"${'x'.repeat(2 ** 20)}"}]`, 'a.json', /record on line 2 .* 1 MiB/],
  ['{"symbol":"A","event_time":5}', 'a.jsonl', /input\.timeUnit/],
  [gzipSync(CSV).subarray(0, 30), 'a.csv.gz', /damaged or cut short/],
  [`${CSV}${'x'.repeat(2 ** 20 + 1)}`, 'a.csv', /Line 4 .* longer than 1 MiB/],
])('unreadable file %# is refused by its cause', async (content, name, message) => {
  await expect(read(content, {}, name)).rejects.toThrow(message);
});

test.each([CSV, JSONL])('a pipe that stays open gives the rows that it has', async (content) => {
  const path = join(folder, `pipe${content.length}`);
  execFileSync('mkfifo', [path]);
  const pipe = createWriteStream(path);
  pipe.write(content);
  const file = await openTickFile(path, {});
  const batch = new TickBatch();
  await file.next(batch);
  pipe.end();
  await file.close();
  expect(rowsOf(batch)).toMatchObject(TICKS);
});

test.each([
  ['1,250', 1.25],
  ['7', 7],
])('the decimal mark of a pipe is not settled by a first chunk with only %s', async (first, price) => {
  const path = join(folder, `marks${price}.csv`);
  execFileSync('mkfifo', [path]);
  const pipe = createWriteStream(path);
  pipe.write(`symbol;event_time_ms;price;qty\n${`A;1;${first};1\n`.repeat(30)}`);
  setTimeout(() => pipe.end('A;2;10,5;1\n'), 200);
  const file = await openTickFile(path, {});
  const batch = new TickBatch();
  const prices = [];
  while (await file.next(batch)) prices.push(...batch.price.subarray(0, batch.count));
  await file.close();
  expect(prices).toEqual([...Array(30).fill(price), 10.5]);
});

test('an encoding is decoded across chunks, and bytes that it lacks cost their row', async () => {
  const rows = Array.from({ length: 9000 }, (_, i) => `\xb3\xc9\xbd\xbb,${i},1,1\n`).join('');
  const content = gzipSync(Buffer.from(`${HEADER}${rows}\x81 x,1,1,1`, 'latin1'));
  const read9001 = await read(content, { encoding: 'gbk' });
  expect(read9001.filter(({ symbol }) => symbol !== '成交')).toMatchObject([
    { line: 9002, verdict: 'invalid' },
  ]);
  const wide = await read(Buffer.from(`\ufeff${CSV}`, 'utf16le'), { encoding: 'utf-16le' });
  expect([...wide]).toMatchObject(TICKS);
  const euro = await read(Buffer.from(`${HEADER}\x80,1,1,1`, 'latin1'), { encoding: 'windows-1252' });
  expect(euro[0].symbol).toBe('€');
  await expect(read(`\ufeff${CSV}`, { encoding: 'gbk' })).rejects.toThrow(/byte-order mark of utf-8/);
});

test('bytes that are not UTF-8 and times in 1970 are warned of, though they reject nothing', async () => {
  const content = Buffer.from(`${HEADER.trim()},type\nA,34200000,1,1,\xb3\xb7`, 'latin1');
  expect((await read(content, { skip: { type: ['撤'] } })).warnings).toEqual([
    expect.stringContaining('input.date'),
    expect.stringMatching(/Line 2 .*input\.encoding/),
  ]);
});

test('a column may be named in words, unless another is closer', async () => {
  const rows = await read('Symbol,Event Time ms,Event-Id,price,qty,Bid Qty,BID_QTY\nA,1,x,1,1,2,3');
  expect(rows[0]).toMatchObject({ event_time_us: 1000, event_id: 'x', bid_qty: 3 });
});

test('a path that no JSON record has is warned of', async () => {
  const { warnings } = await read(JSONL, { fields: { side: 'sdie', qty: 'qty' } }, 'a.jsonl');
  expect(warnings).toEqual([expect.stringMatching(/input\.fields\.side names "sdie"/)]);
});

test("a keyed file gives each row's key and its own bytes", async () => {
  const content = Buffer.from('Title\r\nA;b;c\r\n1;\xff;2 #x\r\n"1|";2;3', 'latin1');
  const file = await openKeyedFile(save(content), ['a', 'c']);
  const batch = new TickBatch();
  const out = new TextBuffer();
  await file.next(batch);
  file.copyKept(Uint8Array.of(1, 1), out);
  await file.close();
  expect(rowsOf(batch).map((row) => row.dedup_key)).toEqual(['1|2 #x', '1\\||3']);
  expect(Buffer.concat([file.header, out.take()])).toEqual(Buffer.concat([content, Buffer.from('\n')]));
});

test('a keyed file copies the kept rows alone, without the blank lines between them', async () => {
  const file = await openKeyedFile(save('a,b\n1,x\n2,"y\nz"\r\n\n3,x\n4,x\n5,x\n6,x'), ['a']);
  const out = new TextBuffer();
  await file.next(new TickBatch());
  file.copyKept(Uint8Array.of(1, 1, 1, 0, 1, 1), out);
  await file.close();
  expect(out.take().toString()).toBe('1,x\n2,"y\nz"\r\n3,x\n5,x\n6,x\n');
});

test('a gzip file of many chunks gives every row', async () => {
  const ids = Array.from({ length: 20_000 }, (_, row) => createHash('sha256').update(`${row}`).digest('hex'));
  const content = `symbol,event_time_ms,event_id,price,qty\n${ids.map((id) => `A,1,${id},1.5,1\n`).join('')}`;
  expect((await read(gzipSync(content))).map((row) => row.event_id)).toEqual(ids);
});

test('a sample has every digit, and only the start of a long text', async () => {
  const content = `{"a":[100000000000000000000000001]}\nx\n{"b":true,"c":"${'1'.repeat(500)}"}`;
  const records: unknown[] = [];
  await sampleFile(
    save(content, 'a.jsonl'),
    {},
    { nameColumns: () => [], take: (record) => records.push(record) > 0 },
  );
  expect(records).toEqual([
    new Map([['a', ['100000000000000000000000001']]]),
    new Map([
      ['b', 'true'],
      ['c', '1'.repeat(100)],
    ]),
  ]);
});

test('a row reads the same deep in a file, where cells are found in the bytes, as at its top', async () => {
  const header = 'symbol,event_time_ms,event_id,price,qty\nA,1,x,1.5,1\n';
  const filler = `A,1,${'x'.repeat(200)},1.5,1\n`.repeat(400);
  const rows = [
    ...['A,2,y,1.25,3', ' A , 2 ,\ty, 1 , 3 ', '"A","2"," y,z ","1,234",""', 'é,2,,1,1', 'A,2,y,1,3\r'],
    ...['A,2,"y""z",1,3', 'A,2, "y",1,3', 'A,2,y"z,1,3', 'A,2,"y"z,1,3', 'A,2,"y\nz",1,3', 'A,2,y,1,"3'],
    ...[
      'A,2,y#1,1,3',
      'A,2,y,1,3 # a, b',
      'A,2,y,1,3#c',
      'A,2,y,1',
      'A,2,y,1,3,',
      ',,,,',
      '"", ,,,',
      '',
      '```',
    ],
  ];
  const cell = fc.string({ unit: fc.constantFrom(...'12y.,"" \t#é'), maxLength: 5 });
  const line = fc.array(
    fc.oneof(
      cell,
      cell.map((text) => `"${text}"`),
    ),
    { minLength: 3, maxLength: 3 },
  );
  rows.push(...fc.sample(line, { seed: 1, numRuns: 120 }).map((cells) => `A,2,${cells.join()}`));
  const shown = (found: Awaited<ReturnType<typeof read>>, skipped: number) =>
    found.slice(1 + skipped).map((row) => ({ ...row, line: row.line - skipped }));
  for (const row of rows) {
    for (const text of [row, `${row}\nB,3,z,2,2\n`])
      expect(shown(await read(header + filler + text), 400), text).toEqual(
        shown(await read(header + text), 0),
      );
  }
});
