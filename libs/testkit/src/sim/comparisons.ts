import type { SieveEvent } from '@ticksieve/engine';
import type { SimFeatures } from './sim-codec';

// Each of these names the first difference, or returns undefined.

export function compareLists(expected: readonly string[], actual: readonly string[]): string | undefined {
  for (let index = 0; index < Math.max(expected.length, actual.length); index++) {
    if (expected[index] !== actual[index]) {
      return `record ${index} should be ${expected[index] ?? 'absent'}, but is ${actual[index] ?? 'absent'}`;
    }
  }
  return undefined;
}

export function compareRecords(
  expected: readonly SimFeatures[],
  emitted: readonly SimFeatures[],
  emit: 'all' | 'latest',
): string | undefined {
  const lines = (records: readonly SimFeatures[]): string[] =>
    records.filter(({ cause }) => cause === 'tick').map((record) => JSON.stringify(record));
  if (emit === 'all') return compareLists(lines(expected), lines(emitted));
  for (const symbol of new Set([...expected, ...emitted].map((record) => record.symbol))) {
    const [all, some] = [expected, emitted].map((records) =>
      records.filter((record) => record.symbol === symbol),
    );
    const left = lines(all);
    for (const line of lines(some)) {
      if (!left.includes(line)) return `${line} is doubled, out of order or wrong`;
      left.splice(0, left.indexOf(line) + 1);
    }
    // Only a newer record may replace a symbol's last.
    const last = left.at(-1);
    const replaced = some.at(-1)?.cause === 'idle';
    if (last && !replaced && last !== lines(some).at(-1)) return `${last} is missing`;
  }
  return undefined;
}

/** The wall clock may report a gap sooner or later, so gaps are compared by what is still missing in the end. */
export function compareEvents(
  expected: readonly SieveEvent[],
  actual: readonly SieveEvent[],
): string | undefined {
  const alerts = (events: readonly SieveEvent[]): string[] =>
    events.filter((event) => 'alert' in event).map((event) => JSON.stringify(event));
  return compareLists(alerts(expected), alerts(actual)) ?? compareLists(missing(expected), missing(actual));
}

/** A number that is reported twice is listed twice, and one that is filled without a report is marked. */
function missing(events: readonly SieveEvent[]): string[] {
  const open: string[] = [];
  for (const event of events) {
    if (event.type === 'gap') {
      for (let seq = event.from_seq; seq <= event.to_seq; seq++) open.push(`gap ${event.symbol} ${seq}`);
    } else if (event.type === 'gap_filled') {
      const at = open.indexOf(`gap ${event.symbol} ${event.seq}`);
      if (at >= 0) open.splice(at, 1);
      else open.push(`unreported fill ${event.symbol} ${event.seq}`);
    }
  }
  return open.sort();
}
