import { pathToFileURL } from 'node:url';
import { readTick, TickBatch, type Tick } from '@ticksieve/engine';
import { TickGenerator, type StreamOptions } from '@ticksieve/generator';
import { peakResidentMb } from '../measure/usage';
import { HORIZON_US } from '../workload';

export interface LibraryJob {
  /** The built package's entry point. */
  readonly module: string;
  readonly method: 'push' | 'pushMany' | 'pushColumns';
  readonly stream: Partial<StreamOptions>;
}

interface Judged {
  readonly verdict: string;
}

interface Library {
  readonly VERDICTS: readonly string[];
  readonly openSieve: (options: object) => Promise<{
    push(tick: Tick): Judged;
    pushMany(ticks: Tick[]): { results: Judged[] };
    pushColumns(columns: object): { verdicts: Uint8Array };
  }>;
}

const job = JSON.parse(process.argv[2]) as LibraryJob;
const { openSieve, VERDICTS } = (await import(pathToFileURL(job.module).href)) as Library;
const sieve = await openSieve({ dedup: { horizon: `${HORIZON_US}us` } });

/** The texts are packed, as Arrow has them. */
function columnsOf(batch: TickBatch, ticks: readonly Tick[]): object {
  const packed = (name: 'symbol' | 'event_id' | 'source'): object => {
    const offsets = new Int32Array(ticks.length + 1);
    ticks.forEach((tick, row) => (offsets[row + 1] = offsets[row] + (tick[name] ?? '').length));
    return { bytes: Buffer.from(ticks.map((tick) => tick[name]).join('')), offsets };
  };
  const { timeUs, seq, kind, side, price, qty } = batch;
  const numbers = Object.entries({ event_time_us: timeUs, seq, kind, side, price, qty });
  return {
    symbol: packed('symbol'),
    event_id: packed('event_id'),
    source: packed('source'),
    ...Object.fromEntries(numbers.map(([name, column]) => [name, column.subarray(0, ticks.length)])),
  };
}

/** Makes the input, and returns the timed call, which counts the accepted ticks. */
function prepare(batch: TickBatch): () => number {
  const ticks = Array.from({ length: batch.count }, (_, row) => readTick(batch, row));
  const count = (sum: number, { verdict }: Judged): number => sum + Number(verdict === 'accepted');
  if (job.method === 'push') return () => ticks.reduce((sum, tick) => count(sum, sieve.push(tick)), 0);
  if (job.method === 'pushMany') return () => sieve.pushMany(ticks).results.reduce(count, 0);
  const columns = columnsOf(batch, ticks);
  const code = VERDICTS.indexOf('accepted');
  return () => sieve.pushColumns(columns).verdicts.reduce((sum, each) => sum + Number(each === code), 0);
}

const generator = new TickGenerator(job.stream);
const batch = new TickBatch();
let accepted = 0;
let spentMs = 0;
while (generator.fill(batch) > 0) {
  const call = prepare(batch);
  const startMs = performance.now();
  accepted += call();
  spentMs += performance.now() - startMs;
}
const { counts } = generator;
if (accepted !== counts.accepted) throw new Error(`${accepted} accepted of ${counts.accepted} distinct`);
console.log(
  JSON.stringify({
    ticksPerSecond: (1000 * counts.read) / spentMs,
    peakResidentMb: peakResidentMb(process.pid),
  }),
);
