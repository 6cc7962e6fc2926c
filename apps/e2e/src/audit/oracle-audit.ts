import type { Bar, EngineSettings, SieveEvent, Tick } from '@ticksieve/engine';
import { compareFeatures, Oracle } from '@ticksieve/oracle';
import type { ReadRecord } from '@ticksieve/testkit';
import type { App, Role } from '../harness/app';
import type { Decoded } from '../harness/value-decoder';
import type { Findings } from './findings';
import { wholeRecord } from './same-outputs';

/** Recomputing walks every window, so it is done for one accepted tick in this many. */
const RECOMPUTE_EVERY = 101;

/** Holds an app's committed outputs to what the oracle makes of its committed input. */
export async function auditByOracle(
  app: App,
  settings: EngineSettings,
  carry: readonly string[],
  findings: Findings,
): Promise<void> {
  for (const partition of (await app.offsets()).keys())
    await auditPartition(app, partition, settings, carry, findings);
}

async function auditPartition(
  app: App,
  partition: number,
  settings: EngineSettings,
  carry: readonly string[],
  findings: Findings,
): Promise<void> {
  const oracle = new Oracle(settings);
  const decoded = async (role: Role): Promise<Decoded[]> => {
    const values: Decoded[] = [];
    for (const { value } of await app.records(role, partition))
      values.push(await app.decoder.decode(value as Buffer));
    return values;
  };
  const [input, clean, allFeatures, rejected, events, bars] = await Promise.all([
    app.records('input', partition),
    app.records('clean', partition),
    decoded('features'),
    decoded('rejected'),
    decoded('events'),
    settings.bars ? decoded('bars') : [],
  ]);
  const features = allFeatures.filter(({ cause }) => cause === 'tick');
  const expected = {
    clean: [] as string[],
    features: [] as string[],
    rejected: [] as string[],
    events: [] as SieveEvent[],
  };

  let nextFeatures = 0;
  const takeRefreshes = (): void => {
    for (; allFeatures[nextFeatures]?.cause === 'idle'; nextFeatures++) {
      const refresh = allFeatures[nextFeatures];
      const shown = (name: string): number | null => refresh[name] as number | null;
      expected.events.push(...oracle.refresh(refresh.symbol as string, Number(refresh.as_of_us), shown));
    }
  };

  for (const record of input) {
    takeRefreshes();
    const tick = await tickIn(app, record);
    const actual = features[expected.features.length] ?? {};
    const observed = (name: string): number | null => actual[name] as number | null;
    const outcome = tick ? oracle.push(tick, Infinity, observed) : undefined;
    if (!tick || outcome?.verdict !== 'accepted') {
      if (outcome?.verdict !== 'duplicate')
        expected.rejected.push(`${record.offset} ${outcome?.verdict ?? 'invalid'}`);
      continue;
    }
    nextFeatures++;
    expected.clean.push(wholeRecord(record));
    expected.features.push(subjectOf({ ...tick, as_of_us: outcome.asOfUs }));
    expected.events.push(...(outcome.events as SieveEvent[]));
    if (expected.features.length % RECOMPUTE_EVERY !== 0) continue;
    const difference =
      compareFeatures(oracle.features(tick.symbol), observed) ?? oracle.compareCarried(tick, carry, actual);
    if (difference) findings.add('differing', `input ${partition} offset ${record.offset}: ${difference}`);
    findings.count('features records recomputed', 1);
  }

  takeRefreshes();
  const wrongBar = oracle.compareBars(bars as unknown as Bar[], 'idle');
  if (wrongBar) findings.add('differing', `bars ${partition}: ${wrongBar}`);

  findings.count('bars', bars.length);
  findings.count('input records', input.length);
  findings.count('rejections', expected.rejected.length);
  findings.count('events', events.length);
  findings.compare(`clean ${partition}`, expected.clean, clean.map(wholeRecord));
  findings.compare(`features ${partition}`, expected.features, features.map(subjectOf));
  findings.compare(
    `rejected ${partition}`,
    expected.rejected,
    rejected.map(({ offset, reason }) => `${offset} ${reason}`),
  );
  auditEvents(expected.events, events as SieveEvent[], findings);
}

/** Undefined for a value that is not in the Confluent wire format. */
async function tickIn(app: App, { value }: ReadRecord): Promise<Tick | undefined> {
  if (value?.[0] !== 0) return undefined;
  const fields = Object.entries(await app.decoder.decode(value));
  return Object.fromEntries(fields.filter(([, field]) => field !== null)) as unknown as Tick;
}

function subjectOf({ symbol, event_id, event_time_us, as_of_us }: Decoded): string {
  return `${symbol} ${event_id} at ${event_time_us} as of ${as_of_us}`;
}

/** Alerts are exact. A gap may be reported early by the wall clock, but never twice and never not at all. */
function auditEvents(
  expected: readonly SieveEvent[],
  actual: readonly SieveEvent[],
  findings: Findings,
): void {
  const alerts = (events: readonly SieveEvent[]): string[] =>
    events.flatMap((event) =>
      'value' in event && event.type.startsWith('alert')
        ? `${event.symbol} ${event.type} ${event.as_of_us}`
        : [],
    );
  const missing = (events: readonly SieveEvent[]): string[] =>
    events.flatMap((event) =>
      event.type === 'gap'
        ? Array.from(
            { length: event.to_seq - event.from_seq + 1 },
            (_, index) => `${event.symbol} ${event.from_seq + index}`,
          )
        : [],
    );
  findings.compare('alerts', alerts(expected), alerts(actual));
  const reported = missing(actual);
  findings.compare('missing numbers', [...new Set([...reported, ...missing(expected)])], reported);
}
