import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS, type EngineSettings } from '../index';
import { FULL_SIZE, Rig } from '../test-support/rig';

/** Every later release has to open these bytes, so a released version's file is never written again. */
const golden = new URL('../fixtures/bars-v3.json', import.meta.url);

const settings: EngineSettings = {
  ...DEFAULT_SETTINGS,
  features: [],
  bars: [
    { name: 'm1', everyUs: 60e6, graceUs: 1e6 },
    { name: 'blocks', everyUs: 60e6, graceUs: 1e6, where: 'qty >= 10' },
  ],
};

const trade = (second: number, qty = 1) => ({
  symbol: 'AAA',
  event_id: `t${second}`,
  event_time_us: 1_700_000_040_000_000 + second * 1e6,
  side: 'BUY',
  price: 10,
  qty,
});

test('bars are stored byte for byte as in format version 3', async () => {
  const rig = new Rig(settings, FULL_SIZE);
  rig.feed([trade(0, 10), trade(62), trade(1)]);
  rig.snapshotAll();
  const pages = [...rig.pages].map(([key, { bytes }]) => [key, Buffer.from(bytes).toString('base64')]);
  await expect(`${JSON.stringify(Object.fromEntries(pages), null, 2)}\n`).toMatchFileSnapshot(
    golden.pathname,
  );
});

test('stored bars go on with their revisions', () => {
  const rig = new Rig(settings, FULL_SIZE);
  for (const [key, text] of Object.entries(JSON.parse(readFileSync(golden, 'utf8'))))
    rig.pages.set(key, { bytes: Buffer.from(text, 'base64'), derived: false });
  rig.reopen();
  expect(rig.feed([trade(2, 20), trade(122)]).bars).toMatchObject([
    { bar: 'm1', volume: 31, revision: 2 },
    { bar: 'blocks', volume: 30, revision: 1 },
    { bar: 'm1', volume: 1, revision: 0 },
  ]);
});

test('a sweep adds the hash of its settings to the root page, as in format version 3', () => {
  const rig = new Rig(settings, FULL_SIZE);
  rig.feed([trade(0)]);
  rig.sweep(trade(1).event_time_us, Infinity);
  rig.snapshotAll();
  expect(Buffer.from(rig.pages.get('root').bytes).toString('hex')).toMatchInlineSnapshot(
    `"0301010000000068026a902818430000000000000000000000000000f07f0000008074d2ea41010000000000000000000000000000f0ff356b67b8"`,
  );
});
