import { createRejectedEncoder } from '@ticksieve/codec';
import { Verdict, viewOf } from '@ticksieve/engine';
import {
  recordBytesOf,
  RecordColumns,
  writeWithin,
  type Log,
  type OutputEncoder,
  type RecordWriter,
} from '@ticksieve/runtime';
import type { Config } from '../config';
import { KeptRecords } from '../files/kept-records';
import type { FileBatch } from '../files/read-ticks';
import { ensureTopic, registryOf } from './connect';
import { outputFormat } from './formats';
import type { TickSender } from './tick-sender';

/** Stands where a rejection's partition would, and says that its origin is a file and a line. */
export const FROM_A_FILE = -1;

interface Output {
  readonly encoder: Pick<OutputEncoder, 'rejected'>;
  readonly writer: RecordWriter;
  readonly recordBytes: number;
}

/** Keeps the rows that are no ticks in the rejected topic, where `run` would have put them. */
export class RejectedRows {
  readonly #open: () => Promise<Output>;
  readonly #record = new RecordColumns(1);
  readonly #records = new KeptRecords();
  #output: Output | undefined;

  /** Touches neither the topic nor the registry until there is a row to keep. */
  constructor(log: Log, config: Config, { publisher, partitions }: TickSender) {
    const { topics } = config;
    this.#open = async () => {
      await ensureTopic(log, topics.rejected, partitions);
      const recordBytes = recordBytesOf(await log.topicConfigs(topics.rejected));
      const rejected = await createRejectedEncoder({
        format: await outputFormat(log, config),
        topics,
        registry: registryOf(config),
      });
      return {
        encoder: { rejected },
        writer: publisher.writer(topics.rejected, 0, recordBytes),
        recordBytes,
      };
    };
  }

  async keep({ batch, origin }: FileBatch): Promise<void> {
    for (const [row, detail] of [...batch.details].sort(([a], [b]) => a - b)) {
      if (batch.verdict[row] !== Verdict.Invalid) continue;
      const { encoder, writer, recordBytes } = (this.#output ??= await this.#open());
      const { file, line, record, index } = this.#records.keep(origin(row));
      this.#hold(record, line);
      writer.timestampMs = Date.now();
      const rejection = { reason: 'invalid', detail, topic: file, partition: FROM_A_FILE, index };
      writeWithin(writer, encoder, this.#record, 0, rejection, recordBytes);
    }
  }

  /** Lays the row out as a record's value, after the zero byte that stands for no headers. */
  #hold(text: string, line: number): void {
    const record = this.#record;
    record.bytes = Buffer.from(`\0${text}`);
    record.view = viewOf(record.bytes);
    record.count = 1;
    record.offset[0] = line;
    record.timestampMs[0] = -1;
    record.keyLength[0] = -1;
    record.headersLength[0] = 1;
    record.valueAt[0] = 1;
    record.valueLength[0] = record.bytes.length - 1;
  }
}
