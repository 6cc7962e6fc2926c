import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { findProgram } from './programs';

export const PHONE = { width: 390, height: 844 };

/** Undefined where there is no Chromium, so that a test can skip. */
export function findChromium(): string | undefined {
  return findProgram('chromium', 'chromium-browser', 'google-chrome');
}

export async function launchChromium(): Promise<Browser> {
  // Most suites that import the test kit need no browser.
  const { chromium } = await import('playwright-core');
  return chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu', '--disable-quic'] });
}

/** `faults` gathers the page's uncaught errors and its breaches of its content security policy. */
export async function newWatchedPage(
  browser: Browser,
  options?: BrowserContextOptions,
): Promise<{ page: Page; faults: string[] }> {
  const page = await browser.newPage(options);
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Policy|Trusted/.test(message.text()) && faults.push(message.text()));
  return { page, faults };
}
