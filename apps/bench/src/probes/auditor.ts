import {
  compareFeatures,
  Oracle,
  type OracleEvent,
  type OracleSettings,
  type OracleTick,
} from '@ticksieve/oracle';
import type { AuditFigures } from './audit-job';

const RECOMPUTED_RECORDS = 1000;

export type Decoded = Readonly<Record<string, unknown>>;

/** One partition's records, as values in the order written. */
export interface PartitionRecords {
  readonly input: readonly Buffer[];
  readonly clean: readonly Buffer[];
  readonly features: readonly Buffer[];
  readonly events: readonly Buffer[];
}

function tickOf(decoded: Decoded): OracleTick {
  const tick: Record<string, unknown> = {};
  for (const [field, value] of Object.entries(decoded)) tick[field] = value ?? undefined;
  return tick as unknown as OracleTick;
}

function missingNumbers(events: readonly OracleEvent[]): Set<string> {
  const missing = new Set<string>();
  for (const event of events) {
    if (event.type === 'gap')
      for (let seq = event.from_seq; seq <= event.to_seq; seq++) missing.add(`${event.symbol} ${seq}`);
    else if (event.type === 'gap_filled') missing.delete(`${event.symbol} ${event.seq}`);
    else throw new Error(`unexpected event ${JSON.stringify(event)}`);
  }
  return missing;
}

/** The wall clock may report a gap sooner than event time does, so the numbers must lie between two sets. */
function auditGaps(
  due: readonly OracleEvent[],
  stillOpen: readonly OracleEvent[],
  written: readonly OracleEvent[],
): number {
  const reported = missingNumbers(written);
  const allowed = missingNumbers([...due, ...stillOpen]);
  for (const number of missingNumbers(due))
    if (!reported.has(number)) throw new Error(`no gap reports ${number}`);
  for (const number of reported) if (!allowed.has(number)) throw new Error(`${number} is not missing`);
  return reported.size;
}

function* tickRecords(
  values: readonly Buffer[],
  decode: (value: Buffer) => Decoded,
): Generator<Decoded, undefined> {
  for (const value of values) {
    const record = decode(value);
    if (record.cause === 'tick') yield record;
  }
}

/** Judges every verdict and gap, and recomputes an even sample of the features. Throws at the first fault. */
export function auditPartition(
  settings: OracleSettings,
  records: PartitionRecords,
  decode: (value: Buffer) => Decoded,
): AuditFigures {
  const oracle = new Oracle(settings);
  const features = tickRecords(records.features, decode);
  const recomputeEvery = Math.ceil(records.clean.length / RECOMPUTED_RECORDS);
  const events: OracleEvent[] = [];
  let accepted = 0;
  for (const [offset, value] of records.input.entries()) {
    const tick = tickOf(decode(value));
    const outcome = oracle.push(tick);
    events.push(...outcome.events);
    if (outcome.verdict !== 'accepted') continue;
    if (!records.clean[accepted++]?.equals(value))
      throw new Error(`input ${offset} is not the next clean record`);
    const record = features.next().value;
    if (record?.event_id !== tick.event_id || record?.as_of_us !== outcome.asOfUs) {
      throw new Error(`input ${offset} does not have the next features record`);
    }
    if (accepted % recomputeEvery !== 0) continue;
    const fault = compareFeatures(oracle.features(tick.symbol), (name) => record[name] as number | null);
    if (fault !== undefined) throw new Error(`after input ${offset}, ${fault}`);
  }
  if (accepted < records.clean.length || !features.next().done)
    throw new Error('the output has extra records');
  const written = records.events.map(decode) as unknown as OracleEvent[];
  return {
    verdictsJudged: records.input.length,
    featuresRecomputed: Math.floor(accepted / recomputeEvery),
    missingNumbersJudged: auditGaps(events, oracle.finish(), written),
  };
}
