import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TickBatch, Verdict } from '@ticksieve/engine';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { FileMerge } from './file-merge';

const HORIZON_MS = 100;
const ENGINE = {
  horizonUs: 1000 * HORIZON_MS,
  maxFutureUs: 1e6,
  graceUs: 0,
  sequenceWindow: 16,
  features: [],
  alerts: [],
};
const START_MS = 1_700_000_000_000;
const FUTURE_MS = 9_000_000_000_000;

/** A file is read 1,024 rows at a time. */
const lengths = fc.constantFrom(0, 1, 2, 3, 40, 1023, 1024, 1025, 1026, 2048, 2049);
/** How far a row is from its file's pace: around the horizon, far off, or with no usable time. */
const leads = fc.constantFrom(
  0,
  0,
  0,
  1,
  -3,
  40,
  100,
  101,
  102,
  -150,
  5_000,
  'future',
  'timeless',
  'priceless',
);
const files = fc.array(
  fc.record({
    length: lengths,
    stepMs: fc.nat(2),
    pattern: fc.array(leads, { minLength: 1, maxLength: 13 }),
  }),
  { minLength: 1, maxLength: 4 },
);

function rowsOf({ length, stepMs, pattern }, file) {
  return Array.from({ length }, (_, row) => {
    const lead = pattern[row % pattern.length];
    const paceMs = START_MS + row * stepMs;
    const time = { future: FUTURE_MS, timeless: '', priceless: paceMs + 50 }[lead] ?? paceMs + lead;
    const id = `${row}-${file.slice(-5, -4)}`;
    const record = `A,${time},${id},${lead === 'priceless' ? '' : 1},1`;
    const seen = {
      file,
      line: row + 2,
      record,
      index: null,
      id,
      invalid: lead === 'timeless' || lead === 'priceless',
    };
    return { seen, timeMs: typeof lead === 'number' ? time : undefined };
  });
}

/** By the highest time so far in a row's own file, then by file and line. */
function documentedOrder(contents) {
  const keyed = contents.flatMap((rows) => {
    let highestMs = 0;
    return rows.map(({ seen, timeMs }, row) => {
      const outlier = timeMs - rows[row + 1]?.timeMs > HORIZON_MS;
      if (timeMs !== undefined && !outlier) highestMs = Math.max(highestMs, timeMs);
      return { seen, highestMs };
    });
  });
  return keyed.sort((a, b) => a.highestMs - b.highestMs).map(({ seen }) => seen);
}

async function merged(paths, capacity) {
  const merge = new FileMerge(paths, {}, ENGINE);
  const batch = new TickBatch(capacity);
  const rows = [];
  while (await merge.next(batch)) {
    for (let row = 0; row < batch.count; row++) {
      const invalid = batch.verdict[row] === Verdict.Invalid;
      rows.push({ ...merge.origin(row), id: batch.getText(batch.eventId, row), invalid });
    }
  }
  await merge.close();
  return rows;
}

test('files are merged in the documented order, and each row keeps its origin', async () => {
  const directory = mkdtempSync(join(tmpdir(), 'ticksieve-merge-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const property = fc.asyncProperty(files, fc.constantFrom(1, 7, 1024), async (drawn, capacity) => {
    const paths = drawn.map((_, index) => join(directory, `${index}.csv`));
    const contents = drawn.map((file, index) => rowsOf(file, paths[index]));
    for (const [index, rows] of contents.entries()) {
      const lines = ['symbol,event_time_ms,event_id,price,qty', ...rows.map(({ seen }) => seen.record), ''];
      writeFileSync(paths[index], lines.join('\n'));
    }
    const [actual, expected] = [await merged(paths, capacity), documentedOrder(contents)];
    const first = expected.findIndex((row, index) => JSON.stringify(row) !== JSON.stringify(actual[index]));
    expect(actual[first]).toEqual(expected[first]);
    expect(actual.length).toBe(expected.length);
  });
  await fc.assert(property, { numRuns: 80 });
});
