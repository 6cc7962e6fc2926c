import { carriedFields, SieveError } from '@ticksieve/engine';
import { openOutput } from './open-output';
import type { Output, OutputFormat, OutputPlan, RecordFile, Row } from './outputs';
import { Unpacked, type Parcel } from './parcel';

/** Plain data, so that it can go to another thread. */
export interface WriterPlan extends Omit<OutputPlan, 'carry'> {
  readonly format: OutputFormat;
  readonly carriedNames: readonly string[];
}

/** What one batch adds to the files. */
export interface Delivery {
  readonly ticks?: Parcel;
  readonly records: Readonly<Record<RecordFile, readonly Row[]>>;
}

/** A call need not wait for the one before it. Once one has failed, all later ones fail in the same way. */
export interface Writer {
  open(plan: WriterPlan): Promise<void>;
  write(delivery: Delivery): Promise<void>;
  close(): Promise<void>;
}

/** Writes on the thread that calls this. */
export function createWriter(): Writer {
  let output: Output;
  let unpacked: Unpacked;
  let latest = Promise.resolve();
  const inTurn = (step: () => Promise<void>): Promise<void> => (latest = latest.then(step).catch(rethrow));
  return {
    open: (plan) =>
      inTurn(async () => {
        const { featureNames, carriedNames, extra } = plan;
        const carry = carriedFields(carriedNames, {
          features: featureNames.map((name) => ({ name })),
          extra,
        });
        unpacked = new Unpacked(featureNames.length, extra);
        output = await openOutput({ ...plan, carry }, plan.format);
      }),
    write: ({ ticks, records }) =>
      inTurn(async () => {
        if (ticks) {
          unpacked.load(ticks);
          await output.writeTicks(unpacked.batch, unpacked.results);
        }
        for (const [file, rows] of Object.entries(records))
          if (rows.length > 0) await output.writeRecords(file as RecordFile, rows);
      }),
    close: () => inTurn(() => output.close()),
  };
}

/** Between threads, a system error such as a full disk would lose what tells it from a bug. */
function rethrow(error: unknown): never {
  if (!(error instanceof Error && 'syscall' in error)) throw error;
  throw new SieveError('fatal', 'output_failed', `cannot write the results: ${error.message}`);
}
