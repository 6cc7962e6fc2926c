import { pythonPackages } from '@ticksieve/testkit';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ROOT, workspace } from '../test-support/cli';

const PYTHONPATH = pythonPackages(['pyarrow==27.0.0', 'pandas==3.1.2', 'polars==2.2.0', 'duckdb==2.0.1']);
const US = 1_700_000_000_123_456;

function python(cwd: string, args: string[]) {
  return execFileSync('python3', args, {
    cwd,
    env: { ...process.env, PYTHONPATH },
    maxBuffer: 2 ** 28,
  }).toString();
}
const script = (name: string) => join(ROOT, 'apps/cli/fixtures/parquet', name);

describe.skipIf(!PYTHONPATH)('Parquet input', () => {
  let inputs: string;
  const input = (name: string) => join(inputs, name);
  beforeAll(() => {
    inputs = mkdtempSync(join(tmpdir(), 'ticksieve-parquet-'));
    python(inputs, [script('write_inputs.py')]);
  }, 60_000);
  afterAll(() => rmSync(inputs, { recursive: true }));

  test('every writer, codec and encoding gives the ticks of the same CSV', async () => {
    const names = readdirSync(inputs).filter((name) => name.startsWith('same-'));
    const { run, read, records } = workspace({ 'c.yaml': 'features: []\n' });
    await run(['replay', input('same.csv'), '-c', 'c.yaml', '-o', 'csv']);
    await Promise.all(names.map((name) => run(['replay', input(name), '-c', 'c.yaml', '-o', name])));
    expect(names).toHaveLength(12);
    for (const name of names) {
      expect(read(`${name}/clean.jsonl`) === read('csv/clean.jsonl'), name).toBe(true);
      const invalid = records(`${name}/rejected.jsonl`).filter(({ reason }) => reason === 'invalid');
      expect(
        invalid.map(({ line }) => line),
        name,
      ).toEqual([2500, 5000, 7500]);
      expect(JSON.parse(invalid[1].record), name).toEqual({
        Symbol: '平安',
        event_time: expect.stringMatching(/^2023-11-14T22:13:25.003999(000)?Z$/),
        event_id: 'id-4999',
        price: -1,
        qty: -1,
        side: 'BUY',
        unused: [0],
      });
    }
  }, 60_000);

  test('logical types keep every digit', async () => {
    const texts = {
      big: '9223372036854775807',
      low: '-9223372036854775808',
      u64: '18446744073709551615',
      u32: '4294967295',
      i8: '-5',
      wide: '-12345678901234567890.123456789',
      uuid: '00112233-4455-6677-8899-aabbccddeeff',
      bytes: '\\x00ff',
      flag: 'true',
      clock_ms: '02:03:04.005000',
      'map.k': '1',
      'grid.0.0': '1',
      'a.b.c': 'x\n',
    };
    const paths = [...Object.keys(texts), 'nan', 'nothing'];
    const extra = Object.fromEntries(paths.map((from, index) => [`x${index}`, { from, type: 'text' }]));
    const times = [
      ['ms', US - 456],
      ['ns', US],
      ['naive', US - 3_600_000_000],
      [['day', 'clock'], US - 3_600_000_000],
    ];
    const { run, write, records } = workspace();
    for (const [time, us] of times) {
      const fields = { event_time: time, price: 'cents', qty: 'f32' };
      write(
        'c.yaml',
        JSON.stringify({ input: { fields, extra, constants: { symbol: 'A' }, timeZone: 'Europe/Paris' } }),
      );
      expect((await run(['replay', input('types.parquet'), '-c', 'c.yaml', '-o', 'out'])).stderr).toBe('');
      const [tick] = records('out/clean.jsonl');
      expect(tick).toMatchObject({ event_time_us: us, price: 101.1, qty: 1.5 });
      expect(paths.map((_, index) => tick[`x${index}`])).toEqual([
        ...Object.values(texts),
        undefined,
        undefined,
      ]);
    }
    write('c.yaml', 'input: { fields: { event_time: ns, price: cents, qty: i8 }, constants: { symbol: A } }');
    await run(['replay', input('types.parquet'), '-c', 'c.yaml', '-o', 'out']);
    const [{ record }] = records('out/rejected.jsonl');
    expect(record).toContain('"u64":18446744073709551615,');
    expect(JSON.parse(record)).toMatchObject({
      ns: '2023-11-14T22:13:20.123456789Z',
      naive: '2023-11-14T22:13:20.123456',
      day: '2023-11-14',
      flag: true,
      nan: null,
      map: { k: 1, j: null },
      grid: [[1, null], [], null],
    });
  }, 30_000);

  test.each(['pyarrow', 'polars', 'duckdb'])('structs and lists by %s', async (writer) => {
    const fields = {
      symbol: 'head.s',
      event_id: 'data.*.id',
      event_time: 'data.*.time',
      price: 'data.*.p',
      qty: 'data.*.q',
    };
    const { run, records } = workspace({
      'c.yaml': JSON.stringify({ input: { fields, skip: { flags: ['odd'] } } }),
    });
    await run(['replay', input(`nested-${writer}.parquet`), '-c', 'c.yaml', '-o', 'out']);
    expect(
      records('out/clean.jsonl').map((tick) => [tick.symbol, tick.event_id, tick.event_time_us, tick.price]),
    ).toEqual([0, 1, 3, 5].map((i) => [i < 2 ? 'A' : 'B', String(2n ** 60n + BigInt(i)), US + i, 1.5 + i]));
    expect(records('out/rejected.jsonl')).toMatchObject([{ line: 5, index: 1 }]);
  });

  test('init drafts a mapping that reads the file, whatever its name', async () => {
    const { run, write, records } = workspace();
    write('ticks', readFileSync(input('nested-duckdb.parquet')));
    write('c.yaml', (await run('init ticks')).stdout.replaceAll('!TODO', ''));
    expect(await run('replay ticks -c c.yaml -o out')).toMatchObject({ status: 0 });
    expect(records('out/clean.jsonl')[1]).toMatchObject({ symbol: 'A', event_time_us: US + 1, price: 2.5 });
  });

  test('what cannot be read is named', async () => {
    const bytes = readFileSync(input('same-none.parquet'));
    const { run } = workspace({
      'cut.parquet': bytes.subarray(0, -100),
      'flipped.parquet': Buffer.from(bytes).fill(7, 200, 204),
      'text.parquet': 'symbol\n',
    });
    const cases: [string[], RegExp, number][] = [
      [['replay', '-'], /standard input is a Parquet file.*Name the file itself/s, 2],
      [['replay', 'cut.parquet'], /cut short/, 1],
      [['replay', 'flipped.parquet'], /column "Symbol" in row group 1 is damaged/, 1],
      [['replay', 'text.parquet'], /not a Parquet file/, 1],
      [['replay', input('types.parquet')], /no column for symbol.*Its columns are "ms"/s, 2],
      [['replay', input('empty.parquet')], /^$/, 0],
      [['dedup', input('same-none.parquet'), '-k', 'event_id'], /dedup copies lines of text/, 2],
    ];
    const results = await Promise.all(
      cases.map(([args], index) => run([...args, '-o', `out${index}`], bytes)),
    );
    expect(results).toMatchObject(
      cases.map(([, stderr, status]) => ({ stderr: expect.stringMatching(stderr), status })),
    );
  }, 30_000);
});

describe.skipIf(!PYTHONPATH)('results in pandas, Polars, DuckDB and pyarrow', () => {
  const config = `
input: { extra: { fee: { type: number }, venue: { type: text } } }
features:
  - { name: volume, fn: volume, window: 1s }
  - { name: pressure, fn: pressure, window: 1s }
output: { carry: [side, seq, price, venue] }
alerts: [{ name: busy, feature: volume, above: 6 }]
bars: [{ name: second, every: 1s }]
`;
  // Every double is whole in the first 150 rows, and the sequence has a gap.
  const rows = Array.from({ length: 300 }, (_, i) => {
    const part = i < 150 ? 0 : 0.25;
    const symbol = i % 2 ? '000001' : '600000';
    return `${symbol},${US + 600_000 * i},0${i},${(i >> 1) + (i > 9 ? 1 : 0)},BUY,${10 + part},${1 + (i % 7) + part},${part},X`;
  });
  const ticks = ['symbol,event_time_us,event_id,seq,side,price,qty,fee,venue', ...rows, 'A,1,,,,x,,,'].join(
    '\n',
  );
  const FILES = ['clean', 'features', 'events', 'rejected', 'bars'];
  const FORMATS = ['jsonl', 'csv', 'parquet'];
  const POLARS_TYPES = { string: 'String', double: 'Float64', Int64: 'Int64' };

  test('every file has the same rows and the right types, also when it is empty', async () => {
    const { dir, run, read, records } = workspace({
      'c.yaml': config,
      'full.csv': ticks,
      'none.csv': ticks.split('\n')[0],
    });
    const jobs = ['full', 'none'].flatMap((name) => FORMATS.map((format) => [name, format]));
    const ended = await Promise.all(
      jobs.map(([name, format]) =>
        run(`replay ${name}.csv -c c.yaml --format ${format} -o ${name}-${format}`),
      ),
    );
    expect(ended.map(({ stderr }) => stderr).join('')).toBe('');
    const paths = jobs.flatMap(([name, format]) =>
      FILES.map((file) => `${name}-${format}/${file}.${format}`),
    );
    const found = JSON.parse(python(dir, [script('read_outputs.py'), ...paths]));
    const declared = JSON.parse(read('full-csv/types.json'));
    expect(declared.features).toMatchObject({
      symbol: 'string',
      as_of_us: 'Int64',
      volume: 'double',
      seq: 'Int64',
    });
    for (const path of paths) {
      const [name, format, file] = path.split(/[-/.]/);
      const columns = Object.entries<keyof typeof POLARS_TYPES>(declared[file]);
      const expected = records(`${name}-jsonl/${file}.jsonl`).map((row) =>
        Object.fromEntries(
          // Only JSON tells an event's empty source from none.
          columns.map(([column]) => [
            column,
            row[column] === '' && format !== 'jsonl' ? null : (row[column] ?? null),
          ]),
        ),
      );
      expect(expected.length > 0, path).toBe(name === 'full');
      const types = columns.map(([column, type]) => [
        column,
        format === 'parquet' && column.endsWith('_us') ? 'us UTC' : POLARS_TYPES[type],
      ]);
      for (const [reader, table] of Object.entries<any>(found[path])) {
        const label = `${path} by ${reader}`;
        if (!reader.startsWith('plain')) {
          expect(table.rows, label).toEqual(expected);
          expect(table.types, label).toEqual(Object.fromEntries(types));
          continue;
        }
        expect(table.rows, label).toHaveLength(expected.length);
        // pandas turns a JSON column into integers where all of it is whole.
        const doubles = columns.filter(
          ([column, type]) =>
            type === 'double' &&
            expected.some((row) => row[column] !== null && (reader !== 'plain pandas' || row[column] % 1)),
        );
        for (const [column] of doubles) expect(table.types[column], `${column} in ${label}`).toBe('Float64');
      }
    }

    await run('replay full-parquet/clean.parquet -c c.yaml -o again');
    for (const file of FILES.filter((name) => name !== 'rejected'))
      expect(read(`again/${file}.jsonl`), file).toBe(read(`full-jsonl/${file}.jsonl`));
  }, 60_000);

  test('row groups are bounded, and their statistics are true', async () => {
    const { dir, run } = workspace();
    await run('generate --ticks 200000 --out ticks.csv');
    await run('replay ticks.csv --format parquet -o out');
    const check = `
import pyarrow.parquet as pq, pyarrow.compute as pc
for name in ['clean', 'features']:
    file = pq.ParquetFile(f'out/{name}.parquet')
    print(file.num_row_groups)
    for group in range(file.num_row_groups):
        for index, column in enumerate(file.read_row_group(group).columns):
            stated = file.metadata.row_group(group).column(index).statistics
            found = (column.null_count, pc.min(column).as_py(), pc.max(column).as_py())
            assert (stated.null_count, stated.min, stated.max) == found, (name, index, found)
`;
    expect(python(dir, ['-c', check])).toBe('2\n2\n');
  }, 60_000);
});
