// Reads, decodes, encodes and commits as `run` does, on one thread, with nothing where the engine would be.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { createOutputEncoder, createTickDecoder, Registry } from '@ticksieve/codec';
import { DEFAULT_SETTINGS, Results, TickBatch, Verdict } from '@ticksieve/engine';
import { openLog } from '@ticksieve/kafka';
import { DEFAULT_TUNING, NO_HEADERS, passOn, RecordColumns } from '@ticksieve/runtime';
import { DEFAULT_LAUNCH } from '../kafka/contender';
import type { App } from '../kafka/lab';
import { DUPLICATE_SHARE, PARTITIONS } from '../workload';

const TRANSACTION_TIMEOUT_MS = 60_000;
const DROPPED_EVERY = Math.round(1 / DUPLICATE_SHARE);

const job = JSON.parse(process.argv[2]) as { brokers: string[]; registryUrl: string; app: App };
const { name, topics } = job.app;
const registry = new Registry({ url: job.registryUrl });
const featureNames = DEFAULT_SETTINGS.features.map((feature) => feature.name);
const decoder = createTickDecoder({ format: 'avro', input: {}, topic: topics.input, registry });
const encoder = await createOutputEncoder({ format: 'avro', featureNames, topics, registry });
const log = await openLog({ brokers: job.brokers });
const producer = await log.openProducer(name, TRANSACTION_TIMEOUT_MS);
const readers = Array.from({ length: PARTITIONS }, (_, partition) => log.read(topics.input, partition, 0));
/** How far each partition's output has been written. */
const offsets = readers.map(() => 0);

const records = new RecordColumns();
const batch = new TickBatch();
const results = new Results(featureNames.length);
results.features.fill(1);

/** Drops as many ticks as the workload has duplicates, so that the output is as large as ticksieve's. */
function accept(): void {
  for (let row = 0; row < batch.count; row++)
    batch.verdict[row] = records.offset[row] % DROPPED_EVERY === 0 ? Verdict.Duplicate : Verdict.Accepted;
  results.asOfUs.set(batch.timeUs);
}

function write(partition: number): void {
  const clean = producer.writer(topics.clean, partition);
  const features = producer.writer(topics.features, partition);
  clean.timestampMs = features.timestampMs = Date.now();
  const { textView, symbol, verdict } = batch;
  for (let row = 0; row < batch.count; row++) {
    if (verdict[row] !== Verdict.Accepted) continue;
    passOn(clean, textView, symbol.at[row], symbol.length[row], records, row);
    encoder.features(features, batch, results, row, 'tick', NO_HEADERS);
  }
}

async function copy(): Promise<never> {
  for (;;) {
    let idle = true;
    for (const [partition, reader] of readers.entries()) {
      if (!reader.poll(records)) continue;
      idle = false;
      const { position } = reader;
      await decoder.decode(records, batch);
      accept();
      write(partition);
      offsets[partition] = position;
      await nextTurn();
      if (producer.pendingBytes > DEFAULT_TUNING.pendingBytes)
        await producer.drain(DEFAULT_TUNING.pendingBytes / 2);
    }
    if (idle) await sleep(1);
  }
}

async function commit(): Promise<never> {
  // Kafka takes offsets from outside a group's membership under generation -1.
  const outsider = { group: name, generation: -1, memberId: '', instanceId: name };
  for (;;) {
    const reached = offsets.map((offset, partition) => ({
      topic: topics.input,
      partition,
      offset,
      metadata: '',
    }));
    await Promise.all([producer.commit(reached, async () => outsider), sleep(DEFAULT_LAUNCH.commitEveryMs)]);
  }
}

await Promise.all([copy(), commit()]);
