import { findProgram, sampleStatus } from '@ticksieve/testkit';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { fakeMember, serve, TOKEN } from './test-support/fake-group';

const executablePath = findProgram('chromium', 'chromium-browser', 'google-chrome');
const MARKUP = `<img src=x onerror="document.title='run'">/'&`;

test.skipIf(!executablePath)('the page works behind a token, and markup stays text', async () => {
  const about = { symbol: MARKUP, as_of_us: 1_700_000_000_000_000 };
  const status = sampleStatus([0, 1], {
    instanceId: MARKUP,
    symbols: [MARKUP],
    rejections: [
      { symbol: MARKUP, reason: 'invalid', detail: MARKUP, topic: 't', partition: 1, offset: 8, atMs: 0 },
    ],
  });
  const findings = {
    partition: 0,
    openGaps: [{ ...about, source: MARKUP, from_seq: 4, to_seq: 9 }],
    gapsTotal: 1,
    raisedAlerts: [{ ...about, alert: 'spike', value: 3.5 }],
    alertsTotal: 1,
  };
  const member = fakeMember({ status: async () => status, findings: async () => [findings] });
  const { url, close } = await serve([member], {
    http: { token: TOKEN },
  });
  const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ httpCredentials: { username: 'anyone', password: TOKEN } });
  const faults: string[] = [];
  const origins = new Set<string>();
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Policy|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => origins.add(new URL(request.url()).origin));
  const cells = (table: string) => page.locator(`#${table} td`).allTextContents();

  expect((await page.goto(url))!.headers()['content-security-policy']).toMatch("default-src 'none'");
  await page.locator('#plots path[d*="L"]').waitFor({ state: 'attached' });
  expect(await page.locator('#plots figcaption').allTextContents()).toEqual(['vwap_1s10.5', 'high_1mnull']);
  expect(await page.inputValue('#symbol')).toBe(MARKUP);
  expect(await page.textContent('#rates')).toMatch('Duplicate0/s3 since start');
  expect((await cells('partitions')).slice(0, 7)).toEqual(['0', MARKUP, '', 'running', '40', '7', '100']);
  expect(await cells('gaps')).toEqual([MARKUP, MARKUP, '4–9', '2023-11-14 22:13:20.000 UTC']);
  expect((await cells('alerts')).slice(0, 3)).toEqual([MARKUP, 'spike', '3.5']);
  expect((await cells('rejections')).slice(1)).toEqual([MARKUP, 'invalid', MARKUP, '1', '8']);

  for (const [id, answer] of [
    [MARKUP, `${MARKUP} is remembered: TRADE`],
    ['unknown', 'not remembered'],
  ]) {
    await page.fill('#lookup [name=symbol]', MARKUP);
    await page.fill('#lookup [name=event]', id);
    await page.click('#lookup button');
    await page.locator('#found', { hasText: answer }).waitFor();
  }
  expect([await page.locator('img').count(), await page.title()]).toEqual([0, 'ticksieve']);
  expect([faults, [...origins]]).toEqual([[], [url]]);

  await close();
  await page.locator('#health', { hasText: 'no answer' }).waitFor();
});
