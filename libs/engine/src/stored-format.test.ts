import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS, type EngineSettings } from './index';
import { FULL_SIZE, Rig } from './test-support/rig';

/** Every later release has to open these bytes, so a released version's file is never written again. */
const golden = (version) => new URL(`./fixtures/pages-v${version}.json`, import.meta.url);
const START_US = 1_700_000_000_000_000;

const settings: EngineSettings = {
  ...DEFAULT_SETTINGS,
  features: [
    { name: 'volume', fn: 'volume', windowUs: 60e6 },
    { name: 'close', fn: 'close', last: 3 },
    { name: 'parties', fn: 'distinct_parties', windowUs: 60e6 },
    { name: 'avg_spread', fn: 'avg_spread', windowUs: 60e6 },
  ],
  alerts: [{ name: 'busy', feature: 'volume', above: 50 }],
};

const trade = (n, fields = {}) => ({
  symbol: 'AAA',
  event_id: `t${n}`,
  source: 'X',
  seq: 2 * n,
  event_time_us: START_US + n * 100_000,
  side: 'BUY',
  price: 10 + n,
  qty: 1,
  party: `p${n % 3}`,
  ...fields,
});

const running = (n, total_qty) => trade(n, { symbol: 'CCC', seq: undefined, qty: undefined, total_qty });

/** Enough for a branch, a page of gaps, and every kind of entry in the id log. */
const history = [
  running(0, 100),
  ...Array.from({ length: 80 }, (_, n) => trade(n)),
  trade(5, { kind: 'CANCEL', seq: undefined }),
  trade(6, { kind: 'CORRECT', seq: undefined, qty: 4 }),
  trade(7, { kind: 'RELEASE', seq: undefined }),
  trade(90, { kind: 'CANCEL', seq: undefined }),
  trade(90, { seq: undefined }),
  trade(91, { kind: 'CANCEL', seq: undefined }),
  { symbol: 'BBB', kind: 'QUOTE', seq: 1, event_time_us: START_US, bid: 1, bid_qty: 2, ask: 3, ask_qty: 4 },
  running(1, 104),
];

function printed(rig) {
  const pages = [...rig.pages].map(([key, { bytes }]) => [key, Buffer.from(bytes).toString('base64')]);
  return `${JSON.stringify(Object.fromEntries(pages), null, 2)}\n`;
}

test('pages are written byte for byte as in format version 3', async () => {
  const rig = new Rig(settings, FULL_SIZE);
  // The second checkpoint leaves the last entries to be replayed.
  rig.feed(history.slice(0, 79));
  rig.checkpoint();
  rig.feed(history.slice(79));
  rig.checkpoint();
  expect(rig.engine.needsReplay).toBe(true);
  await expect(printed(rig)).toMatchFileSnapshot(golden(3).pathname);
});

function open(version) {
  const rig = new Rig(settings, FULL_SIZE);
  for (const [key, text] of Object.entries(JSON.parse(readFileSync(golden(version), 'utf8')))) {
    rig.pages.set(key, { bytes: Buffer.from(text, 'base64'), derived: false });
  }
  rig.reopen();
  return rig;
}

test.each([1, 3])('pages of format version %i open whole', (version) => {
  const rig = open(version);
  const { lines, events } = rig.feed([
    trade(1),
    trade(2, { qty: 9 }),
    trade(7),
    trade(91, { seq: undefined }),
    trade(78, { event_id: 'late', seq: 135, party: 'new' }),
  ]);
  expect(lines.map(({ verdict }) => verdict)).toEqual([
    'duplicate',
    'conflict',
    'duplicate',
    'accepted',
    'accepted',
  ]);
  // 80 trades of 1, less the cancelled one, plus 3 by the correction, plus the late one. The last two trades are void.
  expect(lines[4].features).toEqual([83, 89, 4, NaN]);
  expect(events.map(({ type }) => type)).toEqual(['gap_filled']);
  expect(rig.drive(rig.engine.describeSymbol('AAA')).raised_alerts).toEqual(['busy']);
  expect(rig.drive(rig.engine.describeSymbol('BBB')).features.avg_spread).toBe(2);
});

test('kept inputs are written byte for byte as in format version 3, and read from leaves and the journal', async () => {
  const extra = [
    { name: 'venue', type: 'text' },
    { name: 'fee', type: 'number' },
  ] as const;
  const features = [{ name: 'fees', fn: 'sum', of: 'fee', where: "venue != 'D'", windowUs: 60e6 }] as const;
  const rig = new Rig({ ...DEFAULT_SETTINGS, extra, features }, FULL_SIZE);
  const trades = Array.from({ length: 63 }, (_, n) =>
    trade(n, { seq: n, venue: ['D', 'NASDAQ GLOBAL', undefined][n % 3], fee: n === 61 ? undefined : 2 }),
  );
  for (const part of [trades.slice(0, 60), trades.slice(60)]) {
    rig.feed(part);
    rig.checkpoint();
  }
  expect(rig.engine.needsReplay).toBe(true);
  await expect(printed(rig)).toMatchFileSnapshot(golden('3-inputs').pathname);
  rig.reopen();
  expect(rig.feed([trade(1, { kind: 'CANCEL', seq: undefined })]).lines[0].features).toEqual([80]);
});

test('prices, quantities and times come back bit for bit, from leaves and from the journal', () => {
  const prices = [0.0001, 0.00001, -0, -37.63, 214748.3647, 214748.3648, -214748.3648, 0.1 + 0.2, 1e18];
  const quantities = [1, 0.5, 2 ** 31 - 1, 2 ** 31, 1e-8];
  const stepsUs = [0, 1, 2 ** 31 - 1, 2 ** 31];
  const features = ['open', 'volume'].map((fn) => ({ name: fn, fn, last: 200 }));
  let timeUs = 0;
  const trades = Array.from({ length: 500 }, (_, n) => ({
    symbol: 'AAA',
    event_id: String(n),
    event_time_us: (timeUs += stepsUs[n % stepsUs.length]),
    price: prices[n % prices.length],
    qty: quantities[n % quantities.length],
  }));
  const run = (restart) => {
    const rig = new Rig({ ...DEFAULT_SETTINGS, features }, FULL_SIZE);
    rig.feed(trades.slice(0, 150));
    rig.snapshotAll();
    rig.feed(trades.slice(150, 200));
    rig.checkpoint();
    expect(rig.engine.needsReplay).toBe(true);
    if (restart) rig.reopen();
    return rig.feed(trades.slice(200)).lines.map((line) => line.features);
  };
  const restarted = run(true);
  expect(restarted.map(([open]) => open)).toEqual(trades.slice(1, 301).map(({ price }) => price + 0));
  expect(restarted).toEqual(run(false));
});

test('stored running totals go on', () => {
  expect(open(3).feed([running(1, 104), running(2, 110)]).lines).toMatchObject([
    { verdict: 'duplicate' },
    { derivedQty: 6 },
  ]);
});

test('a conflict with an id of format version 1 says what is known', () => {
  const { lines } = open(1).feed([
    trade(2, { qty: 9 }),
    trade(2, { side: 'SELL' }),
    trade(6, { kind: 'CORRECT', seq: undefined, qty: 5 }),
  ]);
  expect(lines.map(({ detail }) => detail?.split(' was accepted with ')[1])).toEqual([
    'the same time and side, but another price, qty or quote. Release 0.1.0 did not keep its values',
    'side BUY (this one: SELL)',
    'qty 4 (this one: 5)',
  ]);
});

test('a page of a later format is refused by name', () => {
  const rig = new Rig(settings, FULL_SIZE);
  rig.pages.set('root', { bytes: Uint8Array.of(4, 1), derived: false });
  expect(() => rig.reopen()).toThrow(expect.objectContaining({ remedy: 'fatal', code: 'state_too_new' }));
});
