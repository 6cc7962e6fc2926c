import { PHONE, sampleStatus } from '@ticksieve/testkit';
import type { Locator, Page } from 'playwright-core';
import { expect, vi } from 'vitest';
import type { GroupStatus } from './answers';
import { countsOf, partitionRow, test } from './test-support/open-page';

const MARKUP = `<img src=x onerror="document.title='run'">/'&`;
const AT_US = 1_700_000_000_000_000;
const AT = '2023-11-14 22:13:20.000 UTC';

const numbers = (count: number) => Array.from({ length: count }, (_, index) => index);
const alertsOf = (count: number, symbol = 'S') =>
  numbers(count).map((at) => ({ symbol: symbol + at, as_of_us: AT_US, alert: 'spike', value: 3.5 }));

function report(symbol: string, features: object, changes = {}): any {
  const times = { as_of_us: AT_US, last_tick_us: AT_US, last_tick_at_ms: Date.now() };
  return { value: { symbol, features, raised_alerts: [], gaps: [], ...times, ...changes } };
}

/** Pages of at most seven, as when the symbols are spread over partitions. */
function listing(all: string[]) {
  return async (_partition: number, { search = '', from = 0, limit }: any) => {
    const found = all.filter((it) => it.toLowerCase().includes(search.toLowerCase()));
    const end = from + Math.min(limit, 7);
    const symbols = found.slice(from, end).map((symbol) => ({ symbol, as_of_us: AT_US, features: {} }));
    return { value: { symbols, next: end < found.length ? end : undefined } };
  };
}

const greens = (page: Page) =>
  page.evaluate(`[...document.querySelectorAll('body *')]
    .filter((it) => getComputedStyle(it).color === 'rgb(22, 121, 76)').length`);

/** What the read-out says at each point of a plot, from left to right. */
async function readOuts(card: Locator) {
  const plot = card.getByRole('group');
  await plot.focus();
  // In one step, since a live plot would otherwise grow as fast as it is read.
  return plot.evaluate((node) => {
    const said = ['Home', ...Array(200).fill('ArrowRight')].map((key) => {
      node.dispatchEvent(new KeyboardEvent('keydown', { key }));
      return [...node.querySelectorAll('.readout span')].map((it) => it.textContent).join(' = ');
    });
    return [...new Set(said)];
  });
}

test("the page works behind a token under a strict policy, and users' text stays text", async ({ open }) => {
  const about = { symbol: MARKUP, as_of_us: AT_US };
  const { page, response, sees, texts } = await open({
    member: {
      listFeatures: listing([MARKUP]),
      describeSymbol: async (symbol) => report(symbol, { [MARKUP]: 10.5, high_1m: null }),
    },
    status: () => ({
      partitions: [partitionRow(0, { owner: MARKUP, lag: 40, trouble: MARKUP })],
      open_gaps: [{ ...about, source: MARKUP, from_seq: 4, to_seq: 9 }],
      raised_alerts: [{ ...about, alert: MARKUP, value: 3.5 }],
      rejections: [{ symbol: MARKUP, reason: 'invalid', detail: MARKUP, partition: 1, offset: 8, at_ms: 0 }],
    }),
  });
  expect(response.headers()['content-security-policy']).toMatch(/^default-src 'none'(?!.*unsafe)/);
  await sees('#plots figcaption', '10.5');
  await sees('#trouble', MARKUP);
  expect(await texts('#symbol, #plots figcaption')).toEqual([MARKUP, `${MARKUP}10.5`, 'high_1mnull']);
  expect(await texts('#partitions td')).toEqual(['0', 'running', '40', '7', '100', MARKUP, '']);
  expect(await texts('#gaps td')).toEqual([MARKUP, MARKUP, '4–9', AT]);
  expect(await texts('#alerts td')).toEqual([MARKUP, MARKUP, '3.5', AT]);
  expect((await texts('#rejections td')).slice(1)).toEqual([MARKUP, 'invalid', MARKUP, '1', '8']);
  await page.focus('#search');
  await sees('#matches li', MARKUP);
  expect(await page.locator('img').count()).toBe(0);
});

test('alerts and gaps have totals, say when they are cut, and are "None." only when that is known', async ({
  open,
}) => {
  const gap = { symbol: 'S', as_of_us: AT_US, source: '', from_seq: 4, to_seq: 4 };
  let status: Partial<GroupStatus> = {
    raised_alerts: alertsOf(100),
    raised_alerts_total: 110,
    open_gaps: numbers(100).map(() => gap),
    open_gaps_total: 1453,
  };
  const { sees, texts } = await open({ status: () => ({ unlisted_partitions: [], ...status }) });
  const counts = () => texts('#alerts-total, #alerts-note, #gaps-total, #gaps-note');
  await sees('#alerts-total', '110');
  expect(await counts()).toEqual([
    '110',
    'The newest 100 of 110 are listed.',
    '1,453',
    'The newest 100 of 1,453 are listed.',
  ]);

  status = { raised_alerts: alertsOf(10), raised_alerts_total: 10, open_gaps: [], open_gaps_total: 0 };
  await sees('#alerts-total', /^10$/);
  expect([await counts(), (await texts('#alerts a')).length]).toEqual([['10', '', '0', 'None.'], 10]);

  status = { ...status, unlisted_partitions: [2, 3] };
  await sees('#gaps-total', 'unknown');
  expect(await counts()).toEqual([
    '≥ 10',
    'Unknown for partitions 2, 3.',
    'unknown',
    'Unknown for partitions 2, 3.',
  ]);
});

test('unknown lag is not shown as 0, and nothing is green while Kafka is unreachable', async ({ open }) => {
  let status: Partial<GroupStatus> = { partitions: [partitionRow(0), partitionRow(1)] };
  const { page, sees, texts, card } = await open({ status: () => status });
  await sees('#health.good', 'running');
  expect(await greens(page)).toBe(3);

  const paused = partitionRow(0, { state: 'paused', lag: 1160, trouble: 'the disk is full' });
  status = { partitions: [paused, partitionRow(1, { state: 'restoring', lag: null })] };
  await sees('#health', '0 of 2 running');
  expect(await card('Lag').innerText()).toMatch(/≥ 1,160\s+unknown for 1 partition/);
  expect(await texts('#partitions td[data-title=Lag], #trouble p')).toEqual([
    'In partition 0: the disk is full',
    '1,160',
    'unknown',
  ]);

  const instances = [{ instance: 'a', ready: false, kafka_silent_ms: 7000, counts: countsOf(0) }];
  status = { instances, partitions: [partitionRow(0, { lag: null })] };
  await sees('#health.bad', 'Kafka unreachable');
  expect(await page.textContent('#trouble')).toMatch('Kafka is unreachable: no answer for 7 s');
  expect([await card('Lag').locator('b').textContent(), await greens(page)]).toEqual(['unknown', 0]);
});

test('when the instance freezes or stops, every figure is dated, and the plots show the outage', async ({
  open,
}) => {
  let frozen = false;
  const unlessFrozen = <T>(answer: T) => new Promise<T>((resolve) => frozen || resolve(answer));
  const { page, server, sees, texts, card } = await open({
    hash: '#symbol=IBM',
    member: {
      status: () => unlessFrozen(sampleStatus([0])),
      describeSymbol: (symbol) => unlessFrozen(report(symbol, { vwap_1s: 10.5 })),
    },
  });
  async function expectStale(reason: string) {
    await sees('#trouble', reason);
    await sees('#features.stale', '10.5');
    const dated = expect.stringMatching(/^stale, as of \d\d:\d\d:\d\d UTC$/);
    // The header, five sums, four lists, the features' heading and one feature.
    expect(await texts('.stamp')).toEqual(numbers(12).map(() => dated));
    expect([await page.textContent('#health'), await greens(page)]).toEqual(['no answer', 0]);
  }
  await sees('#health.good', 'running');
  await sees('#plots', '10.5');
  frozen = true;
  await expectStale('did not answer within 4 s');

  frozen = false;
  await sees('#health.good', 'running');
  await page.locator('#features:not(.stale)').waitFor();
  expect((await texts('.stamp')).join('')).toBe('');
  expect((await readOuts(card('Lag'))).join('\n')).toMatch(/UTC = 40\nNo data since .* UTC\n.* UTC = 40/);

  await server.close();
  await expectStale('cannot be reached');
});

test('a hand-over makes no spike and no fall in the rates', async ({ open }) => {
  const startedMs = Date.now();
  let [owner, earlier] = ['a', 1e6];
  const status = () => {
    const counts = countsOf(earlier + Math.round((Date.now() - startedMs) / 10));
    return { totals: counts, partitions: [partitionRow(0, { owner, counts })] };
  };
  const { card } = await open({ status });
  const sees = (hasText: RegExp) => card('Accepted').filter({ hasText }).waitFor();
  await sees(/\d\/s.*1,0\d\d,\d+ in total/);
  [owner, earlier] = ['b', 2e6];
  await sees(/\d\/s.*2,0\d\d,\d+ in total/);
  const rates = (await readOuts(card('Accepted'))).flatMap((it) => it.split(' = ').slice(1)).map(parseFloat);
  expect(rates.length).toBeGreaterThan(1);
  expect(rates.filter((rate) => !(rate > 10 && rate < 999))).toEqual([]);
});

test("a quiet symbol shows its last record's values, and is not drawn as trading", async ({ open }) => {
  let last: { count: number; times?: object } = { count: 5 };
  let asked = 0;
  const { page, sees, card } = await open({
    hash: '#symbol=IBM',
    member: {
      describeSymbol: async (symbol) => (asked++, report(symbol, { count_1s: last.count }, last.times)),
    },
  });
  await sees('#plots b', '5');
  expect(await page.textContent('#activity')).toBe(`Values as of ${AT}.`);
  last = { count: 0, times: { as_of_us: AT_US + 1e6, last_tick_at_ms: Date.now() - 12_000 } };
  await sees(
    '#activity',
    /^Quiet for 1\d s: the last tick is dated 2023-11-14 22:13:20.* as of 2023-11-14 22:13:21/,
  );
  const enough = asked + 4;
  await vi.waitUntil(() => asked > enough, 30_000);
  expect(await page.textContent('#plots b')).toBe('0');
  expect((await readOuts(card('count_1s'))).join('\n')).toMatch(
    /= 5\n(No data.*\n)?.* = 0 \(no tick\)\nNo data since .*$/,
  );
});

test('any symbol can be found by keyboard or mouse, and a poll never touches the typing', async ({
  open,
}) => {
  const { page, sees, texts } = await open({
    member: {
      listFeatures: listing(numbers(40).map((at) => `SYM${at}`)),
      describeSymbol: async (symbol) => report(symbol, { number: Number(symbol.slice(3)) }),
    },
  });
  await page.focus('#search');
  await sees('#matches-note', 'There are more');
  expect(await texts('#matches li')).toHaveLength(20);
  await page.keyboard.type('ym3');
  await sees('#symbol', 'SYM0');
  for (const path of ['status', 'symbols/*/features']) await page.waitForResponse(`**/v1/${path}`);
  await sees('#matches li', 'SYM39');
  expect([await page.inputValue('#search'), (await texts('#matches li')).length]).toEqual(['ym3', 11]);
  for (const key of ['ArrowUp', 'Enter']) await page.keyboard.press(key);
  await sees('#plots b', '39');
  expect(page.url()).toMatch(/#symbol=SYM39$/);

  await page.keyboard.type('sym2\n');
  await sees('#plots b', /^2$/);
  await page.fill('#search', '17');
  await page.getByRole('option', { name: 'SYM17' }).click();
  await sees('#plots b', '17');
  await page.fill('#search', 'nothing');
  await sees('#matches-note', 'No symbol matches.');
});

test('a wrong password is told that the token is the password', async ({ open }) => {
  const { page } = await open({
    extraHTTPHeaders: { authorization: `Basic ${btoa('me:wrong')}` },
    httpCredentials: { username: 'me', password: 'wrong' },
  });
  expect(await page.textContent('body')).toMatch(/token.* password|password.*token/);
});

test('200 features and 48 partitions fit a phone in the dark, and work by keyboard', async ({ open }) => {
  const long = 'W'.repeat(120);
  const features = Object.fromEntries(
    numbers(200).map((at) => [`feature_${at}_${long}`, 123456789.125 * at]),
  );
  const { page, sees, texts } = await open({
    viewport: PHONE,
    colorScheme: 'dark',
    hash: `#symbol=${long}`,
    member: { describeSymbol: async (symbol) => report(symbol, features) },
    status: () => ({
      app: long,
      partitions: numbers(48).map((at) => partitionRow(at, { owner: long, lag: 1e9, trouble: long })),
      raised_alerts: alertsOf(100, long),
      rejections: [{ symbol: long, reason: 'invalid', detail: long, partition: 1, offset: 8, at_ms: 0 }],
    }),
  });
  await sees('#page', '1–12 of 200');
  await sees('#trouble', 'partitions 0, 1, 2, 3, 4, 5 and 42 more');
  expect(await texts('#partitions td:first-child')).toHaveLength(48);
  expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe('rgb(18, 22, 28)');
  const tooWide = `[document.documentElement, ...document.querySelectorAll('.scroll, figure')]
    .filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.outerHTML.slice(0, 80))`;
  await vi.waitFor(async () => expect(await page.evaluate(tooWide)).toEqual([]), 10_000);

  await page.focus('#filter');
  for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await sees('#page', '13–24 of 200');
  await page.fill('#filter', 'FEATURE_199');
  expect(await texts('#plots figcaption span')).toEqual([`feature_199_${long}`]);
});
