import { findChromium, launchChromium, newWatchedPage, PHONE } from '@ticksieve/testkit';
import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import type { Browser, Locator } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { workspace } from '../test-support/cli';

const START_MS = Date.UTC(2024, 2, 1, 10);
const MARKUP = '</script><img src=x onerror=alert(1)>';
const range = (count: number) => [...Array(count).keys()];

const CONFIG = `
features:
  - { name: count_1s, fn: count, window: 1s }
  - { name: high_1s, fn: high, window: 1s }
  - { name: spread, fn: spread }
alerts:
  - { name: busy, feature: count_1s, above: 10 }
  - { name: spike, feature: high_1s, above: 500, clear: 200 }
  - { name: crash, feature: high_1s, below: 1 }
  - { name: wide, feature: spread, above: 1 }
bars: [{ name: m1, every: 1m }]
`;

/** BUSY has one spike and five silent minutes. GAPPY's 453 gaps come before RARE's one. PLAIN has no seq. */
function feed() {
  const rows = [
    ...range(70_000).map((i) => [
      'BUSY',
      i * 10 + (i < 35_000 ? 0 : 300_000),
      i + 1,
      i === 12_345 ? 1000 : 100,
    ]),
    ...range(454).map((i) => ['GAPPY', i * 1000, 2 * i + 1, 5]),
    ['RARE', 0, 1, 7.123456789012],
    ['RARE', 2000, 5, 8],
    ['RARE', 300_000, 6, 9],
    ['RARE', 1000, 2, 3],
    ['PLAIN', 0, '', 2],
    [MARKUP, 0, 1, '<i>'],
  ];
  const lines = rows.map(
    ([symbol, ms, seq, price]) => `${symbol},${START_MS + Number(ms)},${seq},${price},1\n`,
  );
  return `symbol,event_time_ms,seq,price,qty\n${lines.join('')}`;
}

describe.skipIf(!findChromium())('the report in a browser', () => {
  let browser: Browser;
  beforeAll(async () => void (browser = await launchChromium()), 60_000);
  afterAll(() => browser.close(), 60_000);

  async function open(csv: string, config: string) {
    const { run, path } = workspace({ 'a.csv': csv, 'c.yaml': config });
    expect(await run('replay a.csv -c c.yaml --out .')).toMatchObject({ status: 0 });
    const { page, faults } = await newWatchedPage(browser, { offline: true, hasTouch: true });
    page.on('request', (request) => request.url().endsWith('report.html') || faults.push(request.url()));
    onTestFinished(() => expect(faults).toEqual([]));
    await page.goto(pathToFileURL(path('report.html')).href);
    const choose = async (symbol: string) => {
      await page.getByLabel('Find a symbol').fill(symbol);
      await page.keyboard.press('Enter');
    };
    const card = (name: string) => page.locator('figure', { has: page.getByText(name, { exact: true }) });
    return { page, choose, card, bytes: statSync(path('report.html')).size };
  }

  async function readAt(card: Locator, share: number, how: 'hover' | 'tap' = 'hover') {
    const over = card.locator('.u-over');
    await over.scrollIntoViewIfNeeded();
    await over.hover({ trial: true });
    const { width } = (await over.boundingBox())!;
    await over[how]({ position: { x: 1 + share * (width - 2), y: 20 } });
    return (await card.locator('.readout span').allTextContents()).join(' ');
  }

  it('states exact figures, gives examples of everything, and reads any moment', async () => {
    const { page, choose, card } = await open(feed(), CONFIG);
    expect(await page.textContent('#checks')).toContain(
      'Gaps454456 numbers missed, 1 came later. Not checked: 1 tick with no seq.',
    );
    const gaps = page.locator('#causes details', { hasText: 'Gaps' });
    expect(await gaps.textContent()).toMatch(/454 times in 2 symbols.*GAPPY 453 RARE 1 .*Showing 5 of 454/);
    expect(await gaps.locator('li').nth(1).textContent()).toBe(
      'RARE 2024-03-01 10:00:02.000: seq 2 to 4 went missing (reported at 2024-03-01 10:05:00.000)',
    );
    expect(await page.textContent('#causes')).toContain(`${MARKUP} line 70461 of a.csv: price`);
    expect(await page.locator('img, i').count()).toBe(0);
    const alerts = await page.textContent('#alerts');
    expect(alerts).toMatch(
      /spike \(high_1s above 500, clears at 200\) Raised 1 time in 1 symbol, 0 not cleared.*10:02:03.450: the value was 1,000/,
    );
    expect(alerts).toContain('crash (high_1s below 1) Never raised');
    expect(alerts).toContain('wide (spread above 1) Not checked');

    expect(await card('high_1s').textContent()).toContain('Low 100, high 1,000, 0 nulls');
    expect(await card('spread').textContent()).toContain('Always null');
    expect(await readAt(card('count_1s'), 0.2)).toMatch(/^Range of \d+ records: 10\d from 2024-03-01 10:03/);
    expect(await readAt(card('count_1s'), 0.5)).toBe('No ticks from 2024-03-01 10:05:49.990 to 10:10:50.000');
    const inkAt = (share: number) =>
      card('count_1s').evaluate((figure: any, share) => {
        const [canvas, over] = [figure.querySelector('canvas'), figure.querySelector('.u-over')];
        const x = over.offsetLeft + share * over.offsetWidth;
        const { data } = canvas.getContext('2d').getImageData(x, 0, 1, over.offsetHeight);
        return data.some((_: number, at: number) => at % 4 === 0 && data[at + 2] > data[at] + 80);
      }, share);
    expect([await inkAt(0.2), await inkAt(0.5)]).toEqual([true, false]);
    expect(await readAt(card('m1'), 2.5 / 17)).toContain(
      '10:02:00.000 open 100 high 1,000 low 100 close 100 volume 6,000',
    );

    await choose('rare');
    expect(await readAt(card('high_1s'), 0)).toMatch(
      /^Exact record: (7.123456789012|8) at 2024-03-01 10:00:0/,
    );
    expect(await card('high_1s').textContent()).toContain('Low 7.123456789012, high 9');
    expect(await readAt(card('m1'), 0.5 / 6)).toMatch(/low 3 .*count 3 revision 1/);
    expect(await page.textContent('#symbol .tiles')).toContain('DuplicatesNone found');
    await choose('PLAIN');
    expect(await page.textContent('#symbol .tiles')).toMatch(/DuplicatesNot checked.*GapsNot checked/);

    await page.setViewportSize(PHONE);
    await choose('BUSY');
    expect(await readAt(card('count_1s'), 0.5, 'tap')).toContain('No ticks');
    const layout = await page.locator('html').evaluate((html: any) => {
      const document = html.ownerDocument;
      for (const details of html.querySelectorAll('details')) details.open = true;
      const broken: string[] = [];
      for (const texts = document.createTreeWalker(document.body, 4); texts.nextNode();) {
        for (const match of texts.currentNode.data.matchAll(/(line )?\d[\d,.:-]*\d/g)) {
          const figure = document.createRange();
          figure.setStart(texts.currentNode, match.index);
          figure.setEnd(texts.currentNode, match.index + match[0].length);
          if (figure.getClientRects().length > 1) broken.push(match[0]);
        }
      }
      return { broken, width: html.scrollWidth };
    });
    expect(layout).toEqual({ broken: [], width: 390 });
  });

  it('finds any of 200 features of many symbols, and says what it left out', async () => {
    const features = range(200).map((i) => `  - { name: f${i}, fn: high, window: ${i + 1}s }\n`);
    const rows = range(2500).map((i) => `S${i},${START_MS},${i + 1},1\n`);
    const { page, choose, card, bytes } = await open(
      `symbol,event_time_ms,price,qty\n${rows.join('')}`,
      `features:\n${features.join('')}`,
    );
    expect(bytes).toBeLessThan(10e6);
    expect(await page.textContent('p.bad')).toContain(
      'first 1,940 symbols are listed and plotted. The 560 rows',
    );
    expect(await page.textContent('#checks')).toMatch(
      /Accepted2,500.*GapsNot checked.*No alert is configured/,
    );
    expect(await page.textContent('#features tbody tr')).toBe('f01S02,500(unlisted symbols)0');
    expect(await page.textContent('#symbol')).toContain('Showing 18 of 200');
    await choose('S1234');
    await page.locator('#symbol').getByLabel('Find a feature').fill('f199');
    expect(await readAt(card('f199'), 0.5)).toBe('Exact record: 1,235 at 2024-03-01 10:00:00.000');
  });
});
