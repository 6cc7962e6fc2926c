import { drive, SieveError, type PageChange, type Work } from '@ticksieve/engine';
import type { RecordColumns } from '../ports/records';
import type { PageStore } from '../ports/store';
import { manifestAt, pageKeyAt, valueAt, type Manifest } from '../changelog/records';
import { includes } from '../changelog/lineage';
import { seal, unseal } from './sealed';

const MARK_KEY = '~mark';

/** Where a local store stands in the state topic. It is written atomically with every change. */
interface ChangelogPosition {
  readonly topicId: string;
  /** Every committed record below this offset has been applied. Some above it may have been, too. */
  readonly offset: number;
  /**
   * When the store was last complete, or empty. It must read every tombstone written since then, before compaction
   * removes it.
   */
  readonly currentAtMs: number;
  /** The newest checkpoint that the store has seen. */
  readonly manifest?: Manifest;
  /** True when no page has been applied after that checkpoint. */
  readonly exact: boolean;
}

/** A partition's local store, as a copy of its state topic. It is never ahead of what was committed. */
export class LocalStore {
  readonly #store: PageStore;
  #mark: ChangelogPosition;
  /** True until the state topic has shown that its history includes the store's checkpoint. */
  #unproven = true;
  readonly #staged = new Map<string, Uint8Array | undefined>();
  #stage = new Uint8Array(0);
  #stagedBytes = 0;

  private constructor(store: PageStore, mark: ChangelogPosition) {
    this.#store = store;
    this.#mark = mark;
  }

  /** Throws `rebuild` where the mark is damaged or is of another state topic. */
  static async open(store: PageStore, topicId: string, nowMs: number): Promise<LocalStore> {
    const [bytes] = await store.read([MARK_KEY]);
    // Pages without a mark are of unknown origin.
    if (!bytes) await store.wipe();
    const mark = bytes
      ? (unseal(bytes, 'The local store') as ChangelogPosition)
      : { topicId, offset: 0, currentAtMs: nowMs, exact: false };
    if (mark.topicId !== topicId) throw unusable('is a copy of another state topic');
    return new LocalStore(store, mark);
  }

  get mark(): ChangelogPosition {
    return this.#mark;
  }

  get stagedBytes(): number {
    return this.#stagedBytes;
  }

  run<T>(work: Work<T>): Promise<T> {
    return drive(work, this.#read);
  }

  /** Takes in records of the state topic, which reach the store with the next `flush`. */
  stage(records: RecordColumns): void {
    for (let row = 0; row < records.count; row++) {
      const key = pageKeyAt(records, row);
      if (key === undefined) {
        this.#meet(manifestAt(records, row));
        continue;
      }
      const value = valueAt(records, row);
      this.#staged.set(key, value && this.#keep(value));
      if (this.#mark.exact) this.#mark = { ...this.#mark, exact: false };
    }
  }

  /** `currentAtMs` is given when the reader is at the topic's end. */
  async flush(offset: number, currentAtMs?: number): Promise<void> {
    if (currentAtMs !== undefined) this.#unproven = true;
    const changes = Array.from(this.#staged, ([key, bytes]) => ({ key, bytes }));
    await this.#write(changes, { ...this.#mark, offset, currentAtMs: currentAtMs ?? this.#mark.currentAtMs });
    this.#staged.clear();
    this.#stagedBytes = 0;
    if (currentAtMs !== undefined) this.#stage = new Uint8Array(0);
  }

  /** Stores a checkpoint of this instance's own, once it is committed. */
  adopt(changes: readonly PageChange[], manifest: Manifest, offset: number, nowMs: number): Promise<void> {
    return this.#write(changes, { ...this.#mark, offset, currentAtMs: nowMs, manifest, exact: true });
  }

  /** Stores pages that an engine has derived from the present checkpoint. */
  keepDerived(changes: readonly PageChange[]): Promise<void> {
    return this.#write(changes, this.#mark);
  }

  #meet(manifest: Manifest | undefined): void {
    if (!manifest) return;
    const own = this.#mark.manifest;
    if (this.#unproven && own && !includes(manifest.lineage, own.lineage[0])) {
      // The stored offset is only a lower bound, so checkpoints that the store already has may be read again.
      if (includes(own.lineage, manifest.lineage[0])) return;
      throw unusable('belongs to another history');
    }
    this.#unproven = false;
    this.#mark = { ...this.#mark, manifest, exact: true };
  }

  #keep(value: Uint8Array): Uint8Array {
    const at = this.#stagedBytes;
    this.#stagedBytes += value.length;
    // Pages that are already staged still refer to the old buffer, so they need not be copied.
    if (this.#stagedBytes > this.#stage.length) this.#stage = new Uint8Array(2 * this.#stagedBytes);
    this.#stage.set(value, at);
    return this.#stage.subarray(at, this.#stagedBytes);
  }

  async #write(changes: Parameters<PageStore['write']>[0], mark: ChangelogPosition): Promise<void> {
    await this.#store.write([...changes, { key: MARK_KEY, bytes: seal(mark) }]);
    this.#mark = mark;
  }

  readonly #read: PageStore['read'] = (keys) => this.#store.read(keys);
}

export function unusable(fault: string): SieveError {
  return new SieveError('rebuild', 'store_unusable', `The local store ${fault}. It is rebuilt from Kafka.`);
}
