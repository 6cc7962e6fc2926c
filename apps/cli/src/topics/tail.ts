import { createValuePrinter } from '@ticksieve/codec';
import type { RecordColumns } from '@ticksieve/runtime';
import { loadConfig, type Config } from '../config';
import { usageError } from '../files/input-files';
import { writeOutput } from './standard-output';
import { registryOf, requireTopic, withLog } from './connect';
import { alwaysStandard } from './formats';
import { parseMomentMs } from './moment';
import { rangeOf, readUpTo } from './read-up-to';

export interface TailOptions {
  readonly config?: string;
  readonly follow?: boolean;
  readonly from: string;
  readonly symbol?: string;
}

type Print = (records: RecordColumns) => Promise<void>;

export async function tail(
  output: Exclude<keyof Config['topics'], 'input'>,
  options: TailOptions,
): Promise<void> {
  const { from, follow = process.stdout.isTTY === true } = options;
  const start =
    from === 'earliest' || from === 'latest' ? from : parseMomentMs('--from', from, 'earliest, latest');
  const config = await loadConfig(options.config);
  const topic = config.topics[output];
  if (topic === undefined) throw usageError(`topics.${output} is not set`);
  const origin = output === 'clean' && !alwaysStandard(config) ? config.topics.input : topic;
  const print = printerOf(createValuePrinter(registryOf(config), origin), options.symbol);
  await withLog(config.kafka, async (log) => {
    const { partitions } = await requireTopic(
      log,
      topic,
      `"ticksieve run" creates it${output === 'bars' ? ' where bars are configured' : ''}; or set topics.${output}.`,
    );
    const reading = Array.from({ length: partitions }, async (_, partition) => {
      const { first, end } = await rangeOf(log, topic, partition, start);
      for await (const records of readUpTo(log.read(topic, partition, first), follow ? Infinity : end))
        await print(records);
    });
    await Promise.all(reading);
  });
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
