import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT, workspace } from '../test-support/cli';

const FEEDS = join(ROOT, 'examples/feeds');

// Every value was worked out by hand from the sample rows. Times are in UTC, on 14 November 2023 unless dated.
// A trade is its time, side, qty and price. A quote is its time, and the size and price of each side.
const EXPECTED = {
  binance: {
    counts: { read: 8, duplicate: 1, skipped: 2 },
    symbol: 'BTCUSDT',
    ticks: [
      '09:30:00.100000 3@36499.9 / 1@36500.1',
      '09:30:00.120000 BUY 0.5@36500.1',
      '09:30:00.310000 SELL 1.5@36499.9',
      '09:30:01.200000 2@36499.5 / 0.5@36500.1',
      '09:30:01.500000 SELL 2@36499.5',
    ],
    features: { volume: 4, vwap: 36499.725, mid: 36499.8 },
  },
  coinbase: {
    counts: { read: 7, duplicate: 1, skipped: 2 },
    symbol: 'ETH-USD',
    ticks: [
      '09:30:00.120456 BUY 1@2050.1',
      '09:30:00.731002 SELL 3@2049.9',
      '09:30:00.731002 5@2049.8 / 2@2050.1',
      '09:30:02.004100 SELL 4@2049.8',
    ],
    features: { volume: 8, vwap: 2049.875, mid: 2049.95 },
  },
  kraken: {
    counts: { read: 10, duplicate: 2, skipped: 3, unidentified: 1 },
    symbol: 'SOL/USD',
    ticks: [
      '09:30:00.120456 BUY 10@54.1',
      '09:30:00.480000 SELL 20@54',
      '09:30:01.500000 80@54 / 30@54.1',
      '09:30:02.250000 BUY 30@54.1',
      '09:30:02.250000 BUY 40@54.2',
    ],
    features: { volume: 100, vwap: 54.12, mid: 54.05 },
  },
  bybit: {
    counts: { read: 8, duplicate: 1, skipped: 2 },
    symbol: 'BTCUSDT',
    ticks: [
      '09:30:00.100000 4@36499 / 1@36500',
      '09:30:00.120000 BUY 1@36500',
      '09:30:00.120000 BUY 2@36501',
      '09:30:00.130000 4@36499 / 6@36502',
      '09:30:04.000000 SELL 1@36499',
    ],
    features: { volume: 4, vwap: 36500.25, mid: 36500.5 },
  },
  okx: {
    counts: { read: 8, skipped: 2, rejected: { invalid: 1 } },
    symbol: 'ETH-USDT',
    ticks: [
      '09:30:00.100000 12@2050 / 8@2050.5',
      '09:30:00.120000 BUY 6@2050.5',
      '09:30:00.900000 SELL 12@2050',
      '09:30:00.900000 SELL 2@2049.5',
      '09:30:00.910000 7@2049.5 / 2@2050.5',
    ],
    features: { volume: 20, vwap: 2050.1, mid: 2050 },
  },
  databento: {
    counts: { read: 8, unidentified: 8 },
    symbol: 'ESZ3',
    ticks: [
      '14:30:00.000100 10@4500 / none',
      '14:30:00.050100 10@4500 / 8@4500.25',
      '14:30:00.120456 BUY 2@4500.25',
      '14:30:00.120456 10@4500 / 6@4500.25',
      '14:30:01.000000 SELL 10@4500',
      '14:30:01.000000 SELL 4@4499.75',
      '14:30:01.000000 3@4499.75 / 6@4500.25',
      '14:30:02.000000 UNKNOWN 4@4500',
    ],
    features: { volume: 20, vwap: 4499.975, mid: 4500 },
  },
  'nyse-taq': {
    counts: { read: 12, skipped: 7 },
    symbol: 'XYZ',
    ticks: [
      '14:30:00.120456 UNKNOWN 1000@50',
      '14:30:00.200000 300@49.9 / none',
      '14:30:00.900000 500@50 / 200@50.2',
      '14:30:01.000250 UNKNOWN 50@50.2',
      '14:30:03.750000 UNKNOWN 200@50.1',
    ],
    features: { volume: 1250, vwap: 50.024, mid: 50.1 },
  },
  lobster: {
    counts: { read: 9, skipped: 5, unidentified: 4 },
    symbol: 'XYZ',
    ticks: [
      '14:30:00.120456 BUY 100@50.1',
      '14:30:00.350000 BUY 200@50.1',
      '14:30:01.500000 UNKNOWN 100@50.05',
      '14:30:02.250000 SELL 100@50',
    ],
    features: { volume: 500, vwap: 50.07 },
  },
  ctp: {
    counts: { read: 7, duplicate: 1 },
    symbol: 'ag2402',
    ticks: [
      '2023-11-10T13:00:00.500000 UNKNOWN 0@5800',
      '2023-11-10T13:00:01.000000 UNKNOWN 10@5801',
      '2023-11-10T15:59:59.500000 UNKNOWN 0@5801',
      '2023-11-10T16:00:00.000000 UNKNOWN 20@5802',
      '2023-11-13T01:00:00.500000 UNKNOWN 5@6310',
      '2023-11-13T13:00:00.500000 UNKNOWN 15@6300',
    ],
    features: { volume: 50, vwap: 6002, mid: 6300 },
  },
  shenzhen: {
    counts: { read: 7, duplicate: 1, skipped: 2 },
    symbol: '000001',
    ticks: [
      '01:25:00.000000 UNKNOWN 1000@10',
      '01:30:00.120000 BUY 300@10.1',
      '01:30:00.140000 SELL 100@12.5',
      '01:30:01.010000 SELL 700@9.9',
    ],
    features: { volume: 2000, vwap: 9.98 },
  },
};

function written({ event_time_us: us, kind, side, price, qty, bid, bid_qty, ask, ask_qty }: any) {
  const second = new Date(Math.floor(us / 1000)).toISOString().slice(0, 19).replace('2023-11-14T', '');
  const level = (size: number, at: number) => (at || size ? `${size}@${at}` : 'none');
  const what =
    kind === 'QUOTE' ? `${level(bid_qty, bid)} / ${level(ask_qty, ask)}` : `${side} ${qty}@${price}`;
  return `${second}.${String(us % 1e6).padStart(6, '0')} ${what}`;
}

it.each(Object.entries(EXPECTED))('the example for %s', async (name, { counts, symbol, ticks, features }) => {
  const { run, read, records } = workspace();
  const files = readdirSync(FEEDS)
    .filter((file) => file.startsWith(name) && !file.endsWith('.yaml'))
    .map((file) => join(FEEDS, file));
  const options = ['--config', join(FEEDS, `${name}.yaml`), '--out', '.', '--verify'];
  const result = await run(['replay', ...files, ...options, ...(files.length > 1 ? ['--merge'] : [])]);

  expect(result).toMatchObject({ status: 0, stdout: expect.stringContaining('Verified'), stderr: '' });
  expect(records('clean.jsonl').map(written)).toEqual(ticks);
  expect(JSON.parse(read('summary.json'))).toEqual({
    accepted: ticks.length,
    duplicate: 0,
    skipped: 0,
    unidentified: 0,
    rejected: {},
    ...counts,
  });
  expect(records('events.jsonl')).toEqual([]);
  expect(records('features.jsonl').at(-1)).toMatchObject({
    symbol,
    ...Object.fromEntries(Object.entries(features).map(([key, value]) => [key, expect.closeTo(value, 8)])),
  });
});
