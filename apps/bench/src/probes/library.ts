import { pathToFileURL } from 'node:url';
import { readTick, TickBatch, type Tick } from '@ticksieve/engine';
import { TickGenerator, type StreamOptions } from '@ticksieve/generator';
import { peakResidentMb } from '../measure/usage';
import { HORIZON_US } from '../workload';

export interface LibraryJob {
  /** The built package's entry point. */
  readonly module: string;
  readonly method: 'push' | 'pushMany';
  readonly stream: Partial<StreamOptions>;
}

interface Judged {
  readonly verdict: string;
}

interface Library {
  openSieve(
    options: object,
  ): Promise<{ push(tick: Tick): Judged; pushMany(ticks: Tick[]): { results: Judged[] } }>;
}

const job = JSON.parse(process.argv[2]) as LibraryJob;
const { openSieve } = (await import(pathToFileURL(job.module).href)) as Library;
const sieve = await openSieve({ dedup: { horizon: `${HORIZON_US}us` } });
const generator = new TickGenerator(job.stream);
const batch = new TickBatch();
let accepted = 0;
let spentMs = 0;
while (generator.fill(batch) > 0) {
  const ticks = Array.from({ length: batch.count }, (_, row) => readTick(batch, row));
  const startMs = performance.now();
  const results =
    job.method === 'push' ? ticks.map((tick) => sieve.push(tick)) : sieve.pushMany(ticks).results;
  spentMs += performance.now() - startMs;
  accepted += results.filter(({ verdict }) => verdict === 'accepted').length;
}
const { counts } = generator;
if (accepted !== counts.accepted) throw new Error(`${accepted} accepted of ${counts.accepted} distinct`);
console.log(
  JSON.stringify({
    ticksPerSecond: (1000 * counts.read) / spentMs,
    peakResidentMb: peakResidentMb(process.pid),
  }),
);
