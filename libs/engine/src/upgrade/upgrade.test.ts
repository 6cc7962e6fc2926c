import { compareFeatures, Oracle } from '@ticksieve/oracle';
import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { audit } from '../test-support/audit';
import { ORDER_HASH } from '../test-support/nasty-settings';
import type { Row } from '../test-support/nasty-stream';
import { FULL_SIZE, NOW_US, Rig, TINY, type Pages } from '../test-support/rig';
import { seeds } from '../test-support/trials';

/**
 * Each file is what version 0.1.0 made of a stream: the settings, the `history` that it read, its `verdicts` and
 * the pages that it left, and then the `rest` of the stream. Only that version can write them, so they never change.
 */
const FIXTURES = new URL('../fixtures/released/', import.meta.url);
const MOST_COPIES = 400;

function load(file: string) {
  const stored = JSON.parse(gunzipSync(readFileSync(new URL(file, FIXTURES))).toString());
  const { horizonUs, features } = stored.settings;
  return {
    settings: {
      ...stored.settings,
      horizonUs: horizonUs ?? Infinity,
      features: features.map((each) => (each.fn === 'custom' ? { ...each, aggregate: ORDER_HASH } : each)),
    },
    build: { ...(stored.limits === 'tiny' ? TINY : FULL_SIZE), filter: stored.filter },
    history: stored.history as Row[],
    verdicts: stored.verdicts as string[],
    rest: stored.rest as Row[],
    pages: new Map(
      stored.pages.map(([key, hex, derived]) => [key, { bytes: Buffer.from(hex, 'hex'), derived }]),
    ) as Pages,
  };
}

describe.each(readdirSync(FIXTURES))('the state in %s', (file) => {
  const { settings, build, history, verdicts, rest, pages } = load(file);
  const replicated: Pages = new Map([...pages].filter(([, { derived }]) => !derived));
  const copies = history.filter((_, at) => at % Math.ceil(history.length / MOST_COPIES) === 0);
  const sampleEvery = Math.ceil(history.length / 300);

  function oracleAtUpgrade() {
    const oracle = new Oracle(settings, '0.1.0');
    const judged = history.map((row) => (row.skipped ? oracle.skip(row) : oracle.push(row, NOW_US)).verdict);
    return { oracle, judged };
  }

  function open(from: Pages): Rig {
    const rig = new Rig(settings, build);
    rig.pages = new Map(from);
    rig.reopen();
    return rig;
  }

  test('follows from verdicts that the oracle gives too, under the rules of 0.1.0', () => {
    expect(oracleAtUpgrade().judged).toEqual(verdicts);
  });

  describe.each([
    ['a disk', pages],
    ['the state topic', replicated],
  ])('from %s', (_, from) => {
    test('has every id and every window, at once and after a checkpoint', () => {
      const { oracle } = oracleAtUpgrade();
      const accepted = history.filter((_, at) => verdicts[at] === 'accepted');
      const repeats = accepted.filter((row) => row.event_id || row.dedup_key);
      const expected = repeats.map((row) => oracle.push(row, NOW_US).verdict);
      expect(expected).toContain('duplicate');

      const saved = open(from);
      saved.checkpoint();
      for (const rig of [open(from), open(saved.pages)]) {
        expect(rig.feedAll(repeats).map(({ verdict }) => verdict)).toEqual(expected);
        for (const symbol of new Set(accepted.map((row) => row.symbol))) {
          const { features } = rig.drive(rig.engine.describeSymbol(symbol))!;
          expect(
            compareFeatures(oracle.features(symbol), (name) => features[name]),
            symbol,
          ).toBeUndefined();
        }
      }
    });

    test("has its raised alerts counted, and finds an id without being told the id's source", () => {
      const rig = open(from);
      const accepted = history.filter((_, at) => verdicts[at] === 'accepted');
      const { alertsTotal } = rig.drive(rig.engine.findings());
      const raised = [...new Set(accepted.map((row) => row.symbol))].flatMap(
        (symbol) => rig.drive(rig.engine.describeSymbol(symbol))!.raised_alerts,
      );
      expect(alertsTotal).toBe(raised.length);
      for (const { symbol, source = '', event_id = '' } of accepted.slice(-20)) {
        const search = (given?: string) => rig.drive(rig.engine.describeId(symbol, given, event_id))!.found;
        expect(search()).toEqual(expect.arrayContaining([...search(source)]));
      }
    });

    test('carries on as the oracle does, through checkpoints and restores', () => {
      const rows = [...copies, ...rest, ...copies];
      const upgradeFrom = { rows: history, pages: from };
      for (const seed of seeds(2, from.size))
        expect(
          audit(rows, { seed, settings, build, sampleEvery, upgradeFrom }),
          `seed ${seed}`,
        ).toBeUndefined();
    });
  });
});
