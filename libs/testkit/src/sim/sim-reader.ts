import { SieveError, viewOf } from '@ticksieve/engine';
import type { PartitionReader, RecordColumns } from '@ticksieve/runtime';
import type { PartitionLog, SimRecord, StoredRecord } from './partition-log';
import type { Process } from './process';

const FETCH_RECORDS = 40;

interface Fetched {
  readonly records: StoredRecord[];
  readonly next: number;
  readonly stableEnd: number;
}

/** Lays records out as a fetch does, over the same bytes each time. */
function fillColumns(into: RecordColumns, records: readonly (SimRecord & { offset: number })[]): void {
  const size = records.reduce(
    (sum, { key, value, headers }) => sum + (key?.length ?? 0) + (value?.length ?? 0) + headers.length,
    0,
  );
  if (size > into.bytes.length) into.view = viewOf((into.bytes = new Uint8Array(2 * size)));
  let at = 0;
  const place = (bytes: Uint8Array | null, starts: Int32Array, lengths: Int32Array, row: number): void => {
    starts[row] = at;
    lengths[row] = bytes?.length ?? -1;
    if (bytes) into.bytes.set(bytes, at);
    at += bytes?.length ?? 0;
  };
  records.forEach((record, row) => {
    into.offset[row] = record.offset;
    into.timestampMs[row] = record.timestampMs;
    place(record.key, into.keyAt, into.keyLength, row);
    place(record.value, into.valueAt, into.valueLength, row);
    place(record.headers, into.headersAt, into.headersLength, row);
  });
  into.count = records.length;
}

/** The reader port over a simulated partition, with long polls of random size. */
export class SimReader implements PartitionReader {
  position: number;
  stableEnd = Infinity;
  readonly #process: Process;
  readonly #log: () => PartitionLog | undefined;
  readonly #withAborted: boolean;
  #fetched: Fetched | undefined;
  #failure: SieveError | undefined;
  #closed = false;
  #waiters: (() => void)[] = [];

  constructor(process: Process, log: () => PartitionLog | undefined, offset: number, withAborted: boolean) {
    this.#process = process;
    this.#log = log;
    this.#withAborted = withAborted;
    this.position = offset;
    this.#fetch();
  }

  poll(into: RecordColumns): boolean {
    if (this.#failure) throw this.#failure;
    if (!this.#fetched) return false;
    const { records, next } = this.#fetched;
    fillColumns(into, records.splice(0, into.capacity));
    this.position = records[0]?.offset ?? next;
    if (records.length === 0) {
      this.#fetched = undefined;
      this.#fetch();
    }
    return into.count > 0;
  }

  ready(): Promise<void> {
    if (this.#fetched || this.#failure || this.#closed) return Promise.resolve();
    return new Promise((resolve) => this.#waiters.push(resolve));
  }

  close(): void {
    this.#closed = true;
    this.#wake();
  }

  #fetch(): void {
    if (this.#closed) return;
    const request = this.#process.request<Fetched>('other', (answer) => this.#serve(answer));
    request.then(
      (fetched) => {
        this.#fetched = fetched;
        this.stableEnd = fetched.stableEnd;
        this.#wake();
      },
      (error: SieveError) => {
        this.stableEnd = Infinity;
        if (error.remedy === 'retry') return this.#fetch();
        this.#failure = error;
        this.#wake();
      },
    );
  }

  #serve(answer: (fetched: Fetched | SieveError) => void): void {
    const log = this.#log();
    const { position } = this;
    if (this.#closed || this.#process.dead) return;
    if (!log || position < log.start || position > log.end) {
      return answer(new SieveError('fatal', 'offset_out_of_range', `Offset ${position} is out of range.`));
    }
    const { stableEnd } = log;
    if (stableEnd <= position && stableEnd === this.stableEnd) return log.watch(() => this.#serve(answer));
    const most = Math.ceil(FETCH_RECORDS * this.#process.random());
    answer({ ...log.fetch(position, most, this.#withAborted), stableEnd });
  }

  #wake(): void {
    for (const waiter of this.#waiters.splice(0)) waiter();
  }
}
