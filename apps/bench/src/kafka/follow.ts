import { RecordColumns, type Log } from '@ticksieve/runtime';

const WIRE_HEADER_BYTES = 5;
const CAUSE_TICK = 0;

export interface Following {
  /** Settles at the end offset, after `stop`, or when reading fails. */
  readonly done: Promise<void>;
  stop(): Promise<void>;
}

/** Reads a partition's committed records. */
export function follow(
  log: Log,
  range: { readonly topic: string; readonly partition: number; readonly from: number; readonly to?: number },
  take: (records: RecordColumns) => void,
): Following {
  const reader = log.read(range.topic, range.partition, range.from);
  const records = new RecordColumns();
  let stopped = false;
  const read = async (): Promise<void> => {
    while (!stopped) {
      while (reader.poll(records)) take(records);
      if (reader.position >= (range.to ?? Infinity)) break;
      await reader.ready();
    }
    reader.close();
  };
  const done = read();
  return {
    done,
    stop() {
      stopped = true;
      reader.close();
      return done;
    },
  };
}

/** Reads the head of a features record, which is all that timing needs. */
export class FeaturesHead {
  #bytes: Uint8Array = new Uint8Array(0);
  #at = 0;

  /** The event time of the record's tick, or NaN for an idle refresh. */
  tickTimeUs(records: RecordColumns, row: number): number {
    this.#bytes = records.bytes;
    this.#at = records.valueAt[row] + WIRE_HEADER_BYTES;
    this.#skipText();
    const hasId = this.#long() === 1;
    if (hasId) this.#skipText();
    const timeUs = this.#long();
    this.#long();
    return this.#long() === CAUSE_TICK ? timeUs : NaN;
  }

  #skipText(): void {
    const length = this.#long();
    this.#at += length;
  }

  /** None of the fields is negative. */
  #long(): number {
    let zigzag = 0;
    for (let weight = 1; ; weight *= 128) {
      const byte = this.#bytes[this.#at++];
      zigzag += (byte & 0x7f) * weight;
      if (!(byte & 0x80)) return zigzag / 2;
    }
  }
}
