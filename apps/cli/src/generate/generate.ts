import { tickRows, TextBuffer, type TextFormat } from '@ticksieve/codec';
import { TickBatch } from '@ticksieve/engine';
import { TickGenerator, type TrueCounts } from '@ticksieve/generator';
import { open } from 'node:fs/promises';
import { extname } from 'node:path';
import { setImmediate as turn, setTimeout as sleep } from 'node:timers/promises';
import { STANDARD_STREAM, usageError } from '../files/input-files';
import { Progress } from '../files/progress';
import { countTable } from '../run/counts-text';
import { onStopSignal } from '../run/stop-signals';
import { writeOutput } from '../topics/standard-output';

const PACED_BATCHES_A_SECOND = 100;
const LONGEST_SLEEP_MS = 200;
const FORMATS: Readonly<Record<string, TextFormat>> = {
  '.csv': 'csv',
  '.jsonl': 'jsonl',
  '.ndjson': 'jsonl',
};

export interface GenerateOptions {
  readonly config?: string;
  readonly out?: string;
  readonly topic?: string | true;
  readonly partitions: number;
  readonly live?: boolean;
  readonly json?: boolean;
  readonly ticks: number;
  readonly seed: number;
  readonly symbols: number;
  readonly rate: number;
  readonly duplicates: number;
  readonly disorder: number;
  readonly gaps: number;
  readonly quotes: number;
  readonly amendments: number;
  readonly parties: number;
  readonly ids: 'rising' | 'random';
}

type Sink = (batch: TickBatch) => Promise<unknown>;

export async function generate(options: GenerateOptions): Promise<void> {
  const { out = STANDARD_STREAM, topic, live = false } = options;
  const generator = new TickGenerator({
    seed: options.seed,
    ticks: options.ticks,
    symbols: options.symbols,
    ids: options.ids,
    parties: options.parties,
    ticksPerSecond: options.rate,
    duplicateShare: options.duplicates,
    disorderShare: options.disorder,
    gapShare: options.gaps,
    quoteShare: options.quotes,
    amendmentShare: options.amendments,
    startUs: live ? Date.now() * 1000 : undefined,
  });
  const toOutput = topic === undefined && out === STANDARD_STREAM;
  const fill = (sink: Sink): Promise<void> => deal(generator, sink, { live, showProgress: !toOutput });
  if (topic !== undefined) await toTopic(topic, options, fill);
  else if (toOutput) await toText('jsonl', writeOutput, fill);
  else await toFile(out, fill);
  const counts = options.json ? `${JSON.stringify(generator.counts)}\n` : describe(generator.counts);
  (toOutput ? process.stderr : process.stdout).write(counts);
}

/** A live stream holds each batch back until the wall clock has reached its newest tick. */
async function deal(
  generator: TickGenerator,
  sink: Sink,
  { live, showProgress }: Record<'live' | 'showProgress', boolean>,
): Promise<void> {
  const { ticks, ticksPerSecond } = generator.options;
  const batch = new TickBatch();
  const rows = live ? Math.ceil(ticksPerSecond / PACED_BATCHES_A_SECOND) : batch.capacity;
  const progress = showProgress ? await Progress.start(ticks) : undefined;
  let stopped = false;
  if (live) onStopSignal(() => (stopped = true));
  try {
    while (!stopped && generator.fill(batch, rows) > 0) {
      const dueMs = live ? Math.max(...batch.timeUs.subarray(0, batch.count)) / 1000 : 0;
      while (!stopped && Date.now() < dueMs) await sleep(Math.min(dueMs - Date.now(), LONGEST_SLEEP_MS));
      await sink(batch);
      await turn();
      progress?.update(generator.counts.read, generator.counts.read);
    }
  } finally {
    progress?.stop();
  }
}

async function toTopic(
  topic: string | true,
  options: GenerateOptions,
  fill: (sink: Sink) => Promise<void>,
): Promise<void> {
  const [{ loadConfig }, { withLog }, { TickSender }] = await Promise.all([
    import('../config'),
    import('../topics/connect'),
    import('../topics/tick-sender'),
  ]);
  const config = await loadConfig(options.config);
  const input =
    topic === true
      ? config.input
      : (config.inputs.find((each) => each.topic === topic) ?? { ...config.input, topic });
  await withLog(config.kafka, async (log) => {
    const sender = await TickSender.open(log, config, options.partitions, input);
    await fill((batch) => sender.send(batch));
    await sender.publisher.flush();
  });
}

async function toFile(path: string, fill: (sink: Sink) => Promise<void>): Promise<void> {
  const format = FORMATS[extname(path).toLowerCase()];
  if (!format) throw usageError(`--out must name a .csv or .jsonl file, not ${path}`);
  const file = await open(path, 'w');
  await toText(format, (bytes) => file.writeFile(bytes), fill).finally(() => file.close());
}

async function toText(
  format: TextFormat,
  write: (bytes: Uint8Array) => Promise<void>,
  fill: (sink: Sink) => Promise<void>,
): Promise<void> {
  const rows = tickRows(format);
  const text = new TextBuffer();
  await write(Buffer.from(rows.header));
  await fill((batch) => {
    for (let row = 0; row < batch.count; row++) rows.write(text, batch, row);
    return write(text.take());
  });
}

function describe({ read, accepted, duplicate, delayed, gaps, missing }: TrueCounts): string {
  return countTable([
    ['records', read],
    ['distinct', accepted],
    ['  out of order', delayed],
    ['duplicate', duplicate],
    ['gaps', gaps],
    ['  numbers missing', missing],
  ]);
}
