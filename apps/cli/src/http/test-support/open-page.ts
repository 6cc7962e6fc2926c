import { findChromium, launchChromium, newWatchedPage, sampleStatus } from '@ticksieve/testkit';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { test as base, expect } from 'vitest';
import { parseConfig } from '../../config';
import type { GroupStatus, PartitionRow } from '../answers';
import type { Member } from '../member';
import { startHttp } from '../server';
import { fakeMember, TOKEN } from './fake-group';

interface Setting extends BrowserContextOptions {
  readonly member?: Partial<Member>;
  /** Laid over each answer of the real /v1/status, for a state that one fake member cannot be in. */
  readonly status?: () => Partial<GroupStatus>;
  readonly hash?: string;
}

export const countsOf = (accepted: number) => ({ ...sampleStatus([]).counts, read: accepted, accepted });

export function partitionRow(partition: number, changes: Partial<PartitionRow> = {}): PartitionRow {
  const figures = { lag: 0, symbols: 7, ids: 100, counts: countsOf(0) };
  return { partition, owner: 'a', standbys: [], state: 'running', ...figures, ...changes };
}

async function openPage(browser: Browser, { member, status, hash = '', ...options }: Setting) {
  const config = await parseConfig(JSON.stringify({ http: { port: 0, token: TOKEN } }));
  const members = [fakeMember(member)];
  const server = await startHttp({ config, members: () => members, log() {} });
  const httpCredentials = { username: 'anyone', password: TOKEN };
  const { page, faults } = await newWatchedPage(browser, { httpCredentials, ...options });
  page.on('request', (request) => request.url().startsWith(server.url) || faults.push(request.url()));
  if (status) {
    await page.route('**/v1/status', async (route) =>
      route.fulfill({ json: { ...(await (await route.fetch()).json()), ...status() } }),
    );
  }
  const response = (await page.goto(`${server.url}/${hash}`))!;
  return { page, faults, server, response, ...readersOf(page) };
}

function readersOf(page: Page) {
  return {
    sees: (selector: string, hasText: string | RegExp) =>
      page.locator(selector, { hasText }).first().waitFor(),
    texts: (selector: string) => page.locator(selector).allTextContents(),
    card: (title: string) =>
      page.locator('figure', { has: page.getByRole('group', { name: title, exact: true }) }),
  };
}

/** Its tests run side by side in one browser, and fail on any error in the page. */
export const test = base
  .extend<{ browser: Browser; open: (setting?: Setting) => ReturnType<typeof openPage> }>({
    browser: [
      // eslint-disable-next-line no-empty-pattern
      async ({}, use) => {
        const browser = await launchChromium();
        await use(browser);
        await browser.close();
      },
      { scope: 'file' },
    ],
    open: async ({ browser }, use) => {
      const opened: Awaited<ReturnType<typeof openPage>>[] = [];
      await use(async (setting = {}) => opened[opened.push(await openPage(browser, setting)) - 1]);
      for (const { page, server } of opened) {
        await page.unrouteAll({ behavior: 'ignoreErrors' });
        await page.close();
        await server.close();
      }
      expect(opened.flatMap(({ faults }) => faults)).toEqual([]);
    },
  })
  .skipIf(!findChromium()).concurrent;
