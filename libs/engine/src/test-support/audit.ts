import { compareEvents, compareFeatures, Oracle } from '@ticksieve/oracle';
import { isDeepStrictEqual } from 'node:util';
import type { Bar, EngineSettings, SieveEvent } from '../index';
import { Dice } from './dice';
import type { Row } from './nasty-stream';
import { CRAMPED, NOW_US, Rig, ROOMY, type Build, type Line, type Output, type Pages } from './rig';

export interface Trial {
  readonly seed: number;
  readonly settings: EngineSettings;
  readonly build: Build;
  /** The oracle recomputes features for one row in this many. */
  readonly sampleEvery?: number;
  /** Sees the disturbed rig after each batch. */
  readonly watch?: (rig: Rig) => void;
  /** What version 0.1.0 read before the rows, and the pages that it left. */
  readonly upgradeFrom?: { readonly rows: readonly Row[]; readonly pages: Pages };
}

interface Ending {
  readonly gaps: SieveEvent[];
  readonly bars: Bar[];
  readonly unmatched: number;
  readonly findings: unknown;
}

/** Holds an undisturbed engine to the oracle tick by tick, and a disturbed one to that, bit for bit. */
export function audit(rows: readonly Row[], trial: Trial): string | undefined {
  const calm = openRig(trial, { ...trial.build, budget: ROOMY, filter: 'bloom' });
  const outputs = rows.map((row) => calm.feed([row]));
  const ending = endingOf(calm);
  return againstOracle(rows, outputs, ending, trial) ?? disturbed(rows, outputs, ending, trial);
}

export function againstLine(oracle: Oracle, line: Line): string | undefined {
  return compareFeatures(oracle.features(line.symbol, line.asOfUs), (_, index) => line.features![index]);
}

function openRig({ settings, upgradeFrom }: Trial, build: Build): Rig {
  const rig = new Rig(settings, build);
  if (upgradeFrom) {
    rig.pages = new Map(upgradeFrom.pages);
    rig.reopen();
  }
  return rig;
}

function openOracle({ settings, upgradeFrom }: Trial): Oracle {
  const oracle = new Oracle(settings, '0.1.0');
  for (const row of upgradeFrom?.rows ?? []) {
    if (row.skipped) oracle.skip(row);
    else oracle.push(row, NOW_US);
  }
  oracle.upgrade();
  return oracle;
}

function againstOracle(rows: readonly Row[], outputs: Output[], ending: Ending, trial: Trial) {
  const oracle = openOracle(trial);
  let { unidentified } = oracle;
  for (const [at, row] of rows.entries()) {
    const [line] = outputs[at].lines;
    const expected = row.skipped
      ? oracle.skip(row)
      : oracle.push(row, NOW_US, (_, index) => line.features?.[index]);
    unidentified += outputs[at].unidentified;
    const sampled = line.verdict === 'accepted' && (rows.length - 1 - at) % (trial.sampleEvery ?? 1) === 0;
    const fault =
      differs('the verdict', line.verdict, expected.verdict) ??
      differs('as_of_us', line.asOfUs ?? NaN, expected.asOfUs) ??
      differs('the derived qty', line.derivedQty, expected.derivedQty) ??
      differs('the unidentified count', unidentified, oracle.unidentified) ??
      (sampled ? againstLine(oracle, line) : undefined) ??
      compareEvents(expected.events, outputs[at].events) ??
      oracle.compareBars(outputs[at].bars);
    if (fault) return `against the oracle, row ${at}: ${fault}`;
  }
  return (
    compareEvents(oracle.finish(), ending.gaps) ??
    oracle.compareBars(ending.bars, 'end') ??
    differs('unmatched amendments', ending.unmatched, oracle.unmatchedAmendments)
  );
}

function disturbed(rows: readonly Row[], outputs: Output[], ending: Ending, trial: Trial) {
  const dice = new Dice(trial.seed);
  const rig = openRig(trial, trial.build);
  const largestBatch = dice.pick([1, 8, 60, 1024]);
  const restarts = Math.min(0.3, (dice.pick([0, 2, 8]) * largestBatch) / rows.length);
  let [at, checkpointAt, storedAt] = [0, 0, 0];
  let olderPages: Pages = new Map();

  for (let restartsLeft = 12; at < rows.length;) {
    const calm = outputs.slice(at, at + 1 + dice.below(largestBatch));
    const { lines, events, bars } = rig.feed(rows.slice(at, at + calm.length));
    const wrong = calm.findIndex((output, row) => !isDeepStrictEqual(lines[row], output.lines[0]));
    const fault =
      wrong >= 0
        ? differs(`row ${at + wrong}`, lines[wrong], calm[wrong].lines[0])
        : differs(
            `the events and bars after row ${at}`,
            [bySymbol(events), bySymbol(bars)],
            [
              bySymbol(calm.flatMap((output) => output.events)),
              bySymbol(calm.flatMap((output) => output.bars)),
            ],
          );
    if (fault) return `against an undisturbed run, ${fault}`;
    at += calm.length;
    trial.watch?.(rig);

    if (!rig.checkpointing && (rig.engine.wantsCheckpoint || dice.chance(0.05 + restarts))) {
      rig.beginCheckpoint();
      checkpointAt = at;
    }
    if (rig.checkpointing && dice.chance(0.6)) {
      rig.storeCheckpoint();
      storedAt = checkpointAt;
    }
    if (dice.chance(0.02))
      rig.engine.setBudget(dice.pick([trial.build.budget, trial.build.budget, CRAMPED, ROOMY]));
    if (dice.chance(0.1)) lookAround(rig, dice.pick(rows));
    if (dice.chance(restarts) && restartsLeft-- > 0) {
      [rig.pages, olderPages] = [afterMishap(dice, rig.pages, olderPages), new Map(rig.pages)];
      if (dice.chance(0.15)) rig.build = { ...rig.build, filter: dice.pick(['bloom', 'cuckoo']) };
      rig.reopen({ warm: dice.chance(0.5) });
      at = storedAt;
    }
  }
  if (rig.checkpointing) rig.storeCheckpoint();
  return differs('the end of a disturbed run', endingOf(rig), ending);
}

/**
 * Returns the disk after a mishap: the same one, an empty one, or a stale one that has caught up and missed the
 * deletions.
 */
function afterMishap(dice: Dice, pages: Pages, olderPages: Pages): Pages {
  const replicated = [...pages].filter(([, { derived }]) => !derived);
  return new Map(dice.pick([[...pages], replicated, [...olderPages, ...replicated]]));
}

/** Looking must change nothing. */
function lookAround(rig: Rig, { symbol, source, event_id = '' }: Row): void {
  rig.drive(rig.engine.describeSymbol(symbol));
  rig.drive(rig.engine.describeId(symbol, source, event_id));
  rig.drive(rig.engine.findings());
}

function endingOf(rig: Rig): Ending {
  const gaps = bySymbol(rig.finish());
  const { raisedAlerts, openGaps, ...totals } = rig.drive(rig.engine.findings());
  // Findings of the same time come in no fixed order.
  const findings = { ...totals, times: [...raisedAlerts, ...openGaps].map(({ as_of_us }) => as_of_us) };
  return { gaps, bars: bySymbol(rig.lastBars), unmatched: rig.engine.stats().unmatchedAmendments, findings };
}

function bySymbol<T extends { symbol: string }>(records: readonly T[]): T[] {
  return records.toSorted((a, b) => a.symbol.localeCompare(b.symbol));
}

function differs(what: string, actual: unknown, expected: unknown): string | undefined {
  if (isDeepStrictEqual(actual, expected)) return undefined;
  return `${what}: ${JSON.stringify(actual)} instead of ${JSON.stringify(expected)}`;
}
