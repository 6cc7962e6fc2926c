import { TickGenerator } from '@ticksieve/generator';
import { expect, test } from 'vitest';
import { workspace } from '../test-support/cli';
import { KINDS, openSieve, SIDES, VERDICTS, type SieveOptions } from './index';

const OPTIONS: SieveOptions = {
  input: { extra: { venue: { type: 'text' }, fee: { type: 'number' } } },
  features: [
    { name: 'vwap', fn: 'vwap', window: '10s' },
    { name: 'fees', fn: 'sum', of: 'fee', last: 20, where: "venue == 'é'" },
    { name: 'parties', fn: 'distinct_parties', window: '1m' },
    { name: 'mid', fn: 'mid' },
  ],
  alerts: [{ name: 'crowd', feature: 'parties', above: 15 }],
  bars: [{ name: 's', every: '5s' }],
  output: { carry: ['side', 'venue', 'fee', 'bid'] },
};

const stream = {
  ticks: 9000,
  symbols: 20,
  ticksPerSecond: 50,
  quoteShare: 0.2,
  amendmentShare: 0.05,
  parties: 30,
};
const SPOILS = [
  { price: Infinity },
  { qty: -1 },
  { symbol: '' },
  { side: 7 },
  { fee: -Infinity },
  { event_time_us: 5 },
  { price: 1 },
];
const ticks: Record<string, any>[] = [...new TickGenerator(stream)].map((tick, at) => ({
  ...tick,
  venue: ['é', 'X', undefined][at % 3],
  fee: at % 5 ? at / 7 : undefined,
  ...(at % 97 === 96 && SPOILS[at % SPOILS.length]),
}));

const FORMS = {
  strings: (texts: string[]) => texts.map((text) => text || null),
  codes(texts: string[]) {
    const codes = new Map([...new Set(texts)].map((text, code) => [text, code]));
    return {
      values: [...codes.keys()],
      codes: Int32Array.from(texts, (text) => (text ? codes.get(text)! : -1)),
    };
  },
  bytes(texts: string[]) {
    let end = 2;
    const offsets = Int32Array.from(['', ...texts], (text) => (end += Buffer.byteLength(text)));
    return { bytes: Buffer.from(`..${texts.join('')}`), offsets };
  },
};

function columnsOf(rows: typeof ticks, form: keyof typeof FORMS): any {
  const each = (names: string, column: (values: any[]) => unknown) =>
    names.split(' ').map((name) => [name, column(rows.map((tick) => tick[name]))]);
  const codes = (words: readonly string[]) => (values: any[]) =>
    Uint8Array.from(values, (value) => (typeof value === 'number' ? value : words.indexOf(value)));
  return Object.fromEntries([
    ...each('symbol event_id source party venue', (values) => FORMS[form](values.map((text) => text ?? ''))),
    ...each('seq price qty bid bid_qty ask ask_qty fee arrival_time_us', (values) =>
      Float64Array.from(values),
    ),
    ...each('event_time_us', (values) => BigInt64Array.from(values, BigInt)),
    ...each('kind', codes(KINDS)),
    ...each('side', codes(SIDES)),
  ]);
}

test.each(['strings', 'codes', 'bytes'] as const)(
  'columns equal push bit for bit, with texts as %s',
  async (form) => {
    const [single, sieve] = [await openSieve(OPTIONS), await openSieve(OPTIONS)];
    for (const part of [ticks.slice(0, 3), [], ticks.slice(3)]) {
      const pushed: any[] = part.map((tick) => single.push(tick as never));
      const numbers = (pick: (result: any) => number | null) =>
        Float64Array.from(pushed, (result) => pick(result) ?? NaN);
      const texts = (name: string) => pushed.map(({ carried }) => carried?.[name] ?? null);
      expect(sieve.pushColumns(columnsOf(part, form))).toEqual({
        verdicts: Uint8Array.from(pushed, ({ verdict }) => VERDICTS.indexOf(verdict)),
        details: new Map(pushed.flatMap(({ detail }, row) => (detail ? [[row, detail] as const] : []))),
        as_of_us: numbers(({ as_of_us }) => as_of_us),
        features: Object.fromEntries(
          OPTIONS.features!.map(({ name }) => [name, numbers(({ features }) => features?.[name])]),
        ),
        carried: {
          side: texts('side'),
          venue: texts('venue'),
          fee: numbers(({ carried }) => carried?.fee),
          bid: numbers(({ carried }) => carried?.bid),
        },
        events: pushed.flatMap(({ events }) => events),
        bars: pushed.flatMap(({ bars }) => bars),
      });
      if (part.length > 3) expect(new Set(pushed.map(({ verdict }) => verdict)).size).toBeGreaterThan(3);
    }
    expect(sieve.finish().bars).toEqual(single.finish().bars);
  },
);

const TWO = {
  symbol: ['A', 'A'],
  event_time_us: Float64Array.of(1, 2),
  price: Uint8Array.of(1, 1),
  qty: Uint8Array.of(1, 1),
};

test.each<[object, string]>([
  [{ symbol: undefined }, 'symbol is missing'],
  [{ price: [1, 1] }, 'price must be a typed array'],
  [{ kind: ['TRADE', 'TRADE'] }, 'kind must be a typed array of integers'],
  [{ qty: Float64Array.of(1) }, 'qty has 1 rows, but symbol has 2'],
  [{ event_id: Float64Array.of(1, 2) }, 'event_id must be an array of strings'],
  [{ party: { values: ['a'], codes: Uint8Array.of(0, 1) } }, 'party has the code 1 in row 1'],
  [{ party: { bytes: Buffer.from('ab'), offsets: Int32Array.of(0, 1, 3) } }, 'offsets outside'],
  [{ party: { bytes: Buffer.from('ab'), offsets: Int32Array.of(0, 2, 1) } }, 'falling offsets in row 1'],
  [{ party: { bytes: Buffer.from('é'), offsets: Int32Array.of(0, 1, 2) } }, 'row 1 inside a character'],
  [{ party: { bytes: Buffer.of(65, 255), offsets: Int32Array.of(0, 1, 2) } }, 'party is not UTF-8'],
])('a column of the wrong form is named, and nothing is pushed: %#', async (change, message) => {
  const sieve = await openSieve();
  expect(() => sieve.pushColumns({ ...TWO, ...change })).toThrow(message);
  expect(sieve.features('A')).toBeUndefined();
  expect([...sieve.pushColumns(TWO).verdicts]).toEqual([0, 0]);
});

test('columns need dedup_key under dedup.key', async () => {
  const sieve = await openSieve(workspace({ 'a.yaml': 'dedup: { key: [order, leg] }' }).path('a.yaml'));
  const { details } = sieve.pushColumns({ ...TWO, dedup_key: ['a', null] });
  expect([...details]).toEqual([[1, 'dedup_key is missing, though dedup.key is set']]);
});
