import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, it } from 'vitest';
import {
  expectBars,
  expectedOf,
  expectFeatures,
  FEATURE_CASES,
  folders,
  MAPPING_CASES,
} from '../test-support/cases';
import { ROOT, workspace } from '../test-support/cli';

const MADE_UP = join(ROOT, 'apps/cli/fixtures/cases');
const SHARED = join(ROOT, '../shared/cases');

// Real feeds may not be redistributed, so their cases lie outside the checkout.
const real = existsSync(SHARED)
  ? ['core', 'feeds']
      .flatMap((group) => folders(join(SHARED, group)))
      .filter((dir) => basename(dir).startsWith('real-'))
  : [];
if (real.length === 0) {
  console.warn('Skipping the cases with real feeds: ../shared/cases is not here.');
  it.skip('the cases with real feeds');
}

const withCause = (event: any) => ('alert' in event ? { cause: 'tick', ...event } : event);
const subject = (event: any) => JSON.stringify(Object.entries({ ...event, value: null }).sort());
const sorted = (events: any[]) => events.toSorted((a, b) => subject(a).localeCompare(subject(b)));

const cases = [...folders(MADE_UP), ...MAPPING_CASES, ...FEATURE_CASES, ...real];

it.each(cases.map((dir) => [basename(dir), dir]))('%s', async (_, dir) => {
  const expected = expectedOf(dir);
  const { run, read, records } = workspace();
  const inputs = expected.inputs.map((name: string) => join(dir, name));
  const result = await run([
    'replay',
    ...inputs,
    '--config',
    join(dir, 'config.yaml'),
    '--out',
    '.',
    '--verify-every',
    '20',
  ]);

  if (expected.refused) {
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(expected.refused) });
    return;
  }
  expect(result).toMatchObject({ status: 0, stdout: expect.stringContaining('Verified') });
  const bars = expected.bars && records('bars.jsonl');
  expect(JSON.parse(read('summary.json'))).toEqual({ ...expected.summary, bars: bars?.length });
  expect(records('clean.jsonl')).toHaveLength(expected.summary.accepted);
  expect(records('rejected.jsonl').map(({ reason }) => reason)).toEqual(expected.rejected);
  expect(sorted(records('events.jsonl'))).toEqual(
    sorted(expected.events.map(withCause)).map((event) =>
      event.value ? { ...event, value: expect.closeTo(event.value, 10) } : event,
    ),
  );

  expectFeatures(records('features.jsonl'), expected);
  if (bars) expectBars(bars, expected);
});
