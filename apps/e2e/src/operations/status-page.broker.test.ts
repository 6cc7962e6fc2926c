import { findChromium, freePort, launchChromium, newWatchedPage, PHONE } from '@ticksieve/testkit';
import { expect } from 'vitest';
import { JSON_ONLY, produceJson, START_US, testInTurn } from '../test-support/fixtures';

const SETTINGS = {
  ...JSON_ONLY,
  features: [
    { name: 'count_1s', fn: 'count', window: '1s' },
    { name: 'volume_1h', fn: 'volume', window: '1h' },
  ],
  alerts: [{ name: 'large', feature: 'volume_1h', above: 100 }],
};

const trade = (symbol: string, seq: number, qty: number) => {
  return { symbol, source: 'nyse', event_id: `t${seq}`, seq, event_time_us: START_US + seq, price: 10, qty };
};

testInTurn.skipIf(!findChromium())(
  'the page of a real app, through a freeze and a restart',
  async ({ newApp, onTestFinished }) => {
    const app = newApp({ ...SETTINGS, http: { port: await freePort() } });
    await app.createInput(3);
    const large = Array.from({ length: 110 }, (_, at) => trade(`S${at}`, 1, 500));
    await produceJson(app, [...large, trade('S7', 5, 1)]);
    const first = app.start(['run']);
    const browser = await launchChromium();
    onTestFinished(() => browser.close());
    const { page, faults } = await newWatchedPage(browser, { viewport: PHONE });
    const sees = (selector: string, hasText: string | RegExp) =>
      page.locator(selector, { hasText }).first().waitFor({ timeout: 60_000 });
    async function expectAllListed() {
      await sees('#health.good', 'running');
      await sees('#alerts-note', /^The newest 100 of 110 are listed.$/);
      await sees('#gaps tr', 'S7nyse2–4');
      await sees('#rates figure', /Accepted.*111 in total/);
    }
    await page.goto(await first.url());
    await expectAllListed();

    await page.locator('#search').pressSequentially('s109\n');
    await sees('#symbol', 'S109');
    await sees('#activity', 'Quiet');
    await sees('#plots figcaption', /^count_1s0$/);
    expect(await page.locator('#plots figcaption').allTextContents()).toEqual(['count_1s0', 'volume_1h500']);

    for (const [symbol, id, source, answer] of [
      ['S7', 't5', '', /^t5 is remembered from source “nyse”:TRADE at 2023-11-14 22:13:20/],
      ['S7 ', 't1 ', '', /^t1 is remembered.*without the spaces/],
      ['S7', 't5', 'arca', /not remembered.*arca/],
      ['NOPE', 't5', '', /symbol "NOPE" is not known/],
      ['S7', 't2', '', /not remembered for any source/],
    ] as const) {
      for (const [name, text] of Object.entries({ symbol, event: id, source }))
        await page.fill(`#lookup [name=${name}]`, text);
      await page.keyboard.press('Enter');
      await sees('#found', answer);
    }
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.width);

    first.signal('SIGSTOP');
    await sees('#rates .stamp', 'stale, as of').finally(() => first.signal('SIGCONT'));
    await first.end('SIGTERM');
    await sees('#trouble', 'cannot be reached');
    app.start(['run']);
    await expectAllListed();
    expect(faults).toEqual([]);
  },
);
