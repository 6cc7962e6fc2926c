import type { AlertSpec, Bar, EngineSettings, SieveEvent } from '@ticksieve/engine';
import type { SimFeatures } from './sim-codec';

export class Finding extends Error {}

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

/** Alerts must be those that follow from the features records, refreshes included. */
export function compareAlerts(
  settings: EngineSettings,
  records: readonly SimFeatures[],
  actual: readonly SieveEvent[],
): string | undefined {
  const raised = new Set<string>();
  const expected = records.flatMap(({ symbol, as_of_us, cause, values }) =>
    settings.alerts.flatMap((alert) => {
      const key = `${symbol} ${alert.name}`;
      const value = watchedValue(settings, alert, values);
      if (isBeyond(alert, value, raised.has(key)) === raised.has(key)) return [];
      const type = raised.has(key) ? 'alert_cleared' : 'alert_raised';
      if (!raised.delete(key)) raised.add(key);
      return JSON.stringify({ type, symbol, as_of_us, alert: alert.name, value, cause });
    }),
  );
  return compareLists(
    expected,
    actual.filter((event) => 'alert' in event).map((event) => JSON.stringify(event)),
  );
}

/** Each alert must be raised and cleared in turn, and end as its symbol's last record has it. */
export function compareLastAlerts(
  settings: EngineSettings,
  records: readonly SimFeatures[],
  actual: readonly SieveEvent[],
): string | undefined {
  for (const [symbol, { values }] of new Map(records.map((record) => [record.symbol, record]))) {
    for (const alert of settings.alerts) {
      let raised = false;
      for (const event of actual) {
        if (event.symbol !== symbol || !('alert' in event) || event.alert !== alert.name) continue;
        if (isBeyond(alert, event.value, raised) === raised || (event.type === 'alert_raised') === raised)
          return `${JSON.stringify(event)} is doubled or has no cause`;
        raised = !raised;
      }
      if (isBeyond(alert, watchedValue(settings, alert, values), raised) !== raised)
        return `${alert.name} of ${symbol} does not fit its last record`;
    }
  }
  return undefined;
}

function watchedValue(
  settings: EngineSettings,
  alert: AlertSpec,
  values: SimFeatures['values'],
): number | null {
  return values[settings.features.findIndex(({ name }) => name === alert.feature)];
}

function isBeyond({ above, below, clear }: AlertSpec, value: number | null, raised: boolean): boolean {
  const level = (raised ? clear : undefined) ?? above ?? below ?? NaN;
  return value !== null && (above === undefined ? value < level : value > level);
}

export function figuresOf(bar: Bar | undefined): string {
  return bar?.count ? JSON.stringify({ ...bar, revision: undefined }) : 'empty';
}

export function barKey({ symbol, bar, start_us }: Bar): string {
  return `${symbol} ${bar} ${start_us}`;
}

/**
 * The wall clock may write a bar sooner and so more often, so bars are compared by their last revisions. Where the
 * settings have been without bars for a while, numbers may be left out, and older bars stay as they were.
 */
export function compareBars(
  expected: readonly Bar[],
  actual: readonly Bar[],
  unbroken: boolean,
): string | undefined {
  const last = new Map<string, Bar>();
  for (const bar of actual) {
    const next = (last.get(barKey(bar))?.revision ?? -1) + 1;
    if (unbroken ? bar.revision !== next : bar.revision < next)
      return `${JSON.stringify(bar)} should have revision ${next}`;
    last.set(barKey(bar), bar);
  }
  const wanted = new Map(expected.map((bar) => [barKey(bar), bar]));
  for (const key of [...wanted.keys(), ...(unbroken ? last.keys() : [])]) {
    const [should, is] = [wanted.get(key), last.get(key)].map(figuresOf);
    if (should !== is) return `${key} should end as ${should}, but is ${is}`;
  }
  return undefined;
}

/** The wall clock may report a gap sooner or later, so gaps are compared by what is still missing in the end. */
export function compareGaps(
  expected: readonly SieveEvent[],
  actual: readonly SieveEvent[],
  settings: EngineSettings,
): string | undefined {
  const parted = new Set(
    actual.flatMap((event) => (outlivesItsGap(event, actual, settings) ? event.symbol : [])),
  );
  const [should, is] = [expected, actual].map((events) =>
    missing(events.filter(({ symbol }) => !parted.has(symbol))),
  );
  return compareLists(should, is);
}

/**
 * A number fills an open gap whatever its time, but a reported gap only within a horizon, after which it starts a new
 * series. So from such a reset on, a symbol's gaps depend on whether the wall clock had reported the gap.
 */
function outlivesItsGap(
  reset: SieveEvent,
  events: readonly SieveEvent[],
  { horizonUs, graceUs }: EngineSettings,
): boolean {
  if (reset.type !== 'sequence_reset') return false;
  return events.some(
    (gap) =>
      gap.type === 'gap' &&
      gap.symbol === reset.symbol &&
      gap.from_seq <= reset.seq &&
      reset.seq <= gap.to_seq &&
      gap.as_of_us > 0 &&
      reset.as_of_us - gap.as_of_us > horizonUs - graceUs,
  );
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
