import { decodeText } from '@ticksieve/engine';

export interface SimRecord {
  readonly key: Uint8Array | null;
  readonly value: Uint8Array | null;
  /** As Kafka encodes them. */
  readonly headers: Uint8Array;
  readonly timestampMs: number;
}

export interface Outcome {
  /** Undefined while it is open. */
  committed: boolean | undefined;
}

export interface StoredRecord extends SimRecord {
  readonly offset: number;
  readonly transaction: Outcome | undefined;
}

/** One partition: records, transaction markers (as gaps in the offsets) and compaction. */
export class PartitionLog {
  records: StoredRecord[] = [];
  readonly start = 0;
  end = 0;
  /** The first offset of each transaction whose marker has not come. */
  readonly #open = new Map<Outcome, number>();
  #watchers: (() => void)[] = [];

  get stableEnd(): number {
    return Math.min(this.end, ...this.#open.values());
  }

  append(record: SimRecord, transaction?: Outcome): number {
    if (transaction && !this.#open.has(transaction)) this.#open.set(transaction, this.end);
    const { key, value, headers, timestampMs } = record;
    this.records.push({ key, value, headers, timestampMs, offset: this.end++, transaction });
    if (!transaction) this.#notify();
    return this.end - 1;
  }

  mark(transaction: Outcome): void {
    this.#open.delete(transaction);
    this.end++;
    this.#notify();
  }

  /** Calls back once, when the stable end may have moved. */
  watch(watcher: () => void): void {
    this.#watchers.push(watcher);
  }

  /** What a read_committed fetch returns, and where the next begins. */
  fetch(from: number, most: number, withAborted = false): { records: StoredRecord[]; next: number } {
    const { stableEnd } = this;
    const records = [];
    let at = this.records.length;
    while (at > 0 && this.records[at - 1].offset >= from) at--;
    for (; at < this.records.length && this.records[at].offset < stableEnd; at++) {
      const record = this.records[at];
      if (records.length === most) return { records, next: record.offset };
      if (withAborted || isCommitted(record)) records.push(record);
    }
    return { records, next: Math.max(from, stableEnd) };
  }

  committed(): StoredRecord[] {
    return this.records.filter(isCommitted);
  }

  /** Cleans up to an offset, which may lie inside a transaction, and drops tombstones from before a time. */
  compact(upTo: number, tombstonesBeforeMs: number): void {
    const limit = Math.min(upTo, this.stableEnd);
    const newest = new Map<string, StoredRecord>();
    for (const record of this.records) {
      if (record.offset < limit && record.key && isCommitted(record))
        newest.set(decodeText(record.key), record);
    }
    const kept = new Set(
      [...newest.values()].filter(({ value, timestampMs }) => value || timestampMs >= tombstonesBeforeMs),
    );
    this.records = this.records.filter((record) => record.offset >= limit || kept.has(record));
  }

  #notify(): void {
    const watchers = this.#watchers;
    this.#watchers = [];
    for (const watcher of watchers) watcher();
  }
}

function isCommitted({ transaction }: StoredRecord): boolean {
  return !transaction || transaction.committed === true;
}
