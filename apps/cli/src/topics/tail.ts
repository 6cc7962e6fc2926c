import { createValuePrinter } from '@ticksieve/codec';
import { RecordColumns, type Log, type PartitionReader } from '@ticksieve/runtime';
import { loadConfig } from '../config';
import { writeOutput } from './standard-output';
import { registryOf, requireTopic, withLog } from './connect';
import { parseMomentMs } from './moment';

export interface TailOptions {
  readonly config?: string;
  readonly follow?: boolean;
  readonly from: string;
  readonly symbol?: string;
}

type Start = 'earliest' | 'latest' | number;
type Print = (records: RecordColumns) => Promise<void>;

export async function tail(
  output: 'clean' | 'features' | 'events' | 'rejected',
  options: TailOptions,
): Promise<void> {
  const { from, follow = process.stdout.isTTY === true } = options;
  const start =
    from === 'earliest' || from === 'latest' ? from : parseMomentMs('--from', from, 'earliest, latest');
  const config = await loadConfig(options.config);
  const topic = config.topics[output];
  const origin = output === 'clean' ? config.topics.input : topic;
  const print = printerOf(createValuePrinter(registryOf(config), origin), options.symbol);
  await withLog(config.kafka, async (log) => {
    const { partitions } = await requireTopic(
      log,
      topic,
      `"ticksieve run" creates it; or set topics.${output}.`,
    );
    const reading = Array.from({ length: partitions }, async (_, partition) => {
      const { first, end } = await rangeOf(log, topic, partition, start);
      await copy(log.read(topic, partition, first), follow ? Infinity : end, print);
    });
    await Promise.all(reading);
  });
}

/**
 * The end is the last offset written, not the last stable one: a commit's markers reach the partitions a
 * moment after it is acknowledged, and what `run` has just reported as committed must be printed.
 */
async function rangeOf(
  log: Log,
  topic: string,
  partition: number,
  start: Start,
): Promise<{ first: number; end: number }> {
  const bounds = await log.bounds(topic, partition);
  if (typeof start === 'number')
    return { first: await log.offsetAt(topic, partition, start), end: bounds.end };
  return { first: start === 'earliest' ? bounds.start : bounds.stableEnd, end: bounds.end };
}

async function copy(reader: PartitionReader, end: number, print: Print): Promise<void> {
  const records = new RecordColumns();
  try {
    while (reader.position < end) {
      if (reader.poll(records)) await print(records);
      else if (reader.position < end) await reader.ready();
    }
  } finally {
    reader.close();
  }
}

function printerOf(printer: ReturnType<typeof createValuePrinter>, symbol: string | undefined): Print {
  const wanted = symbol === undefined ? undefined : Buffer.from(symbol);
  return async (records) => {
    const { count, bytes, keyAt, keyLength } = records;
    const field = (at: number, length: number): Uint8Array | null =>
      length < 0 ? null : bytes.subarray(at, at + length);
    let lines = '';
    for (let row = 0; row < count; row++) {
      if (wanted?.equals(field(keyAt[row], keyLength[row]) ?? new Uint8Array()) === false) continue;
      lines += `${await printer.print(records, row)}\n`;
    }
    await writeOutput(lines);
  };
}
