import { createValuePrinter, sampleJson, sampleText } from '@ticksieve/codec';
import type { RecordColumns } from '@ticksieve/runtime';
import { isUtf8 } from 'node:buffer';
import type { Config } from '../config';
import { registryOf, requireTopic, withLog } from '../topics/connect';
import { readUpTo } from '../topics/read-up-to';
import type { Envelope } from './rows';
import type { Sample } from './sample';

const TOPIC_OFFSETS = 10_000;
const LEAST_PARTITION_OFFSETS = 200;

/** Reads the newest records of each partition, and returns the key and the timestamp of each that the sample kept. */
export function sampleTopic(config: Config, topic: string, sample: Sample): Promise<Envelope[]> {
  const printer = createValuePrinter(registryOf(config), topic);
  const envelopes: Envelope[] = [];
  return withLog(config.kafka, async (log) => {
    const { partitions } = await requireTopic(log, topic, 'Check --topic, and the brokers in --config.');
    const offsets = Math.max(Math.ceil(TOPIC_OFFSETS / partitions), LEAST_PARTITION_OFFSETS);
    for (let partition = 0; partition < partitions; partition++) {
      const { start, stableEnd } = await log.bounds(topic, partition);
      const reader = log.read(topic, partition, Math.max(start, stableEnd - offsets));
      for await (const records of readUpTo(reader, stableEnd)) {
        for (let row = 0; row < records.count; row++) {
          const text = await printer.print(records, row);
          const record = text.startsWith('{"undecoded_base64"') ? undefined : sampleJson(text);
          if (record === undefined) continue;
          const wantsMore = sample.take(record, text.length);
          if (envelopes.length < sample.records.length) envelopes.push(envelopeOf(records, row));
          if (!wantsMore) return envelopes;
        }
      }
    }
    return envelopes;
  });
}

function envelopeOf({ bytes, keyAt, keyLength, timestampMs }: RecordColumns, row: number): Envelope {
  const key = Buffer.from(bytes.subarray(keyAt[row], keyAt[row] + Math.max(keyLength[row], 0)));
  return {
    $key: isUtf8(key) && !key.includes(0) ? sampleText(key.toString()) : '',
    $timestamp: timestampMs[row] < 0 ? '' : String(timestampMs[row]),
  };
}
