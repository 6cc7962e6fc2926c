import { readdirSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseConfig } from '../../../apps/cli/src/config';
import { compareEvents, compareFeatures, Oracle, type OracleEvent, type OracleTick } from './index';

const FIXTURES = resolve(import.meta.dirname, '../../../apps/cli/fixtures');
const NOW_US = Date.UTC(2030, 0) * 1000;
const NUMBERS = ['seq', 'price', 'qty', 'bid', 'bid_qty', 'ask', 'ask_qty'];

function readTicks(path: string): OracleTick[] {
  const lines = readFileSync(path, 'utf8').trim().split('\n');
  if (path.endsWith('.jsonl')) return lines.map((line) => JSON.parse(line));
  const [header, ...rows] = lines.map((line) => line.replace(/\s+#.*/, '').split(','));
  return rows.map((cells) => {
    const row: any = Object.fromEntries(header.map((name, at) => [name, cells[at] || undefined]));
    for (const name of NUMBERS) row[name] &&= Number(row[name]);
    return { ...row, symbol: row.symbol ?? '', event_time_us: 1000 * Number(row.event_time_ms) };
  });
}

// Cases that need a field mapping reach the oracle through `replay --verify` instead.
const folders = ['cases', 'features']
  .flatMap((group) => readdirSync(join(FIXTURES, group)).map((name) => join(group, name)))
  .filter((folder) => basename(folder) !== 'huge-json-numbers');

describe('cases computed in exact decimals', () => {
  test.each(folders)('%s', async (folder) => {
    const file = (name: string) => join(FIXTURES, folder, name);
    const expected = JSON.parse(readFileSync(file('expected.json'), 'utf8'));
    const oracle = new Oracle((await parseConfig(readFileSync(file('config.yaml'), 'utf8'))).engine);
    const samples = new Map<number, any>(expected.features.map((sample: any) => [sample.row, sample]));
    const verdicts: string[] = [];
    const events: OracleEvent[] = [];
    let row = 0;
    for (const tick of expected.inputs.map(file).flatMap(readTicks)) {
      const outcome = oracle.push(tick, NOW_US);
      verdicts.push(outcome.verdict);
      events.push(...outcome.events);
      const sample = outcome.verdict === 'accepted' ? samples.get(row++) : undefined;
      if (!sample) continue;
      const features = oracle.features(tick.symbol);
      expect([tick.symbol, outcome.asOfUs]).toEqual([sample.record.symbol, sample.record.as_of_us]);
      // A case's operands are rounded, so its expressions are held to its own tolerance.
      const rounded = features.map(({ given, ...feature }) =>
        given ? { ...feature, tolerance: sample.tolerance[feature.name] } : feature,
      );
      expect(compareFeatures(rounded, (name) => sample.record[name])).toBeUndefined();
      for (const { name, tolerance } of features) {
        expect(tolerance, `the tolerance of ${name}`).toBeLessThanOrEqual(
          2.2 * sample.tolerance[name] + 1e-25,
        );
      }
    }
    expect(verdicts.filter((verdict) => !/accepted|duplicate/.test(verdict))).toEqual(expected.rejected);
    expect({ read: verdicts.length, accepted: row, unidentified: oracle.unidentified }).toEqual({
      read: expected.summary.read,
      accepted: expected.summary.accepted,
      unidentified: expected.summary.unidentified,
    });
    const listed = expected.events.map((event: any) => ({ cause: 'tick', ...event }));
    expect(compareEvents(listed, [...events, ...oracle.finish()])).toBeUndefined();
    const bars = (expected.bars ?? []).map((bar: any) => ({ ...bar, revision: 0 }));
    expect(oracle.compareBars(bars, 'end')).toBeUndefined();
  });
});
