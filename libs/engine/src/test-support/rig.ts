import {
  addTick,
  DEFAULT_LIMITS,
  Engine,
  Kind,
  Results,
  TickBatch,
  TINY_LIMITS,
  Verdict,
  VERDICT_NAMES,
  type Bar,
  type Checkpoint,
  type EngineSettings,
  type FilterKind,
  type Limits,
  type MemoryBudget,
  type SieveEvent,
  type Work,
} from '../index';
import type { Row } from './nasty-stream';

export interface Build {
  readonly limits: Limits;
  readonly budget: MemoryBudget;
  readonly filter: FilterKind;
}

export interface Line {
  readonly symbol: string;
  readonly verdict: string;
  readonly detail?: string;
  readonly asOfUs?: number;
  /** The derived quantity of an accepted trade that has a running total. */
  readonly derivedQty?: number;
  readonly features?: number[];
}

export interface Output {
  readonly lines: Line[];
  readonly events: SieveEvent[];
  readonly bars: Bar[];
  readonly unidentified: number;
}

export type Pages = Map<string, { readonly bytes: Uint8Array; readonly derived: boolean }>;

export const ROOMY: MemoryBudget = { dedupBytes: 1 << 26, windowBytes: 1 << 26 };
export const CRAMPED: MemoryBudget = { dedupBytes: 2048, windowBytes: 2048 };
export const FULL_SIZE: Build = { limits: DEFAULT_LIMITS, budget: ROOMY, filter: 'bloom' };
export const TINY: Build = { limits: TINY_LIMITS, budget: CRAMPED, filter: 'bloom' };
export const NOW_US = 1_800_000_000_000_000;

const MOST_READS_PER_CALL = 1_000_000;
const plainBatch = new TickBatch();

/** An engine over a Map that stands for its store. */
export class Rig {
  engine!: Engine;
  pages: Pages = new Map();
  /** What the engines of this rig have done to the store, like `read i`: the deed and a key's first letter. */
  readonly deeds = new Set<string>();
  /** What `finish` has written. */
  readonly lastBars: Bar[] = [];
  #batch = plainBatch;
  #results!: Results;
  #checkpoint: Checkpoint | undefined;

  constructor(
    public settings: EngineSettings,
    public build: Build,
  ) {
    this.reopen();
  }

  /** Drops the engine, with any checkpoint that is not stored yet, and opens another on the pages. */
  reopen({ warm = false } = {}): void {
    this.#checkpoint = undefined;
    this.#batch = this.settings.extra ? new TickBatch(undefined, this.settings.extra) : plainBatch;
    this.#results = new Results(this.settings.features.length);
    this.engine = this.drive(Engine.open({ settings: this.settings, seed: 7, ...this.build }));
    while (warm && this.drive(this.engine.warm())) this.checkpoint();
  }

  feed(rows: readonly Row[], nowUs = NOW_US): Output {
    const batch = this.#batch;
    batch.clear();
    for (const row of rows) {
      const at = addTick(batch, row);
      if (row.skipped) batch.verdict[at] = Verdict.Skipped;
    }
    this.drive(this.engine.process(batch, this.#results, nowUs));
    return this.#output();
  }

  /** Feeds any number of rows, and checkpoints when the engine asks. */
  feedAll(rows: readonly Row[], batchRows = 50): Line[] {
    const lines: Line[] = [];
    for (let at = 0; at < rows.length; at += batchRows) {
      lines.push(...this.feed(rows.slice(at, at + batchRows)).lines);
      if (this.engine.wantsCheckpoint) this.checkpoint();
    }
    return lines;
  }

  sweep(nowUs: number, everyUs: number): Output & { usedWallClock: boolean } {
    const all: Output & { usedWallClock: boolean } = {
      lines: [],
      events: [],
      bars: [],
      unidentified: 0,
      usedWallClock: false,
    };
    this.#repeat(
      () => this.engine.sweep(this.#batch, this.#results, nowUs, everyUs),
      () => {
        const { lines, events, bars } = this.#output();
        all.lines.push(...lines);
        all.events.push(...events);
        all.bars.push(...bars);
        all.usedWallClock ||= this.#results.usedWallClock;
      },
    );
    return all;
  }

  /** Checkpoints as `run` does. */
  retire(nowUs: number, afterUs: number): { retired: string[]; events: SieveEvent[]; bars: Bar[] } {
    const all: ReturnType<Rig['retire']> = { retired: [], events: [], bars: [] };
    this.#repeat(
      () => this.engine.retire(this.#results, nowUs, afterUs),
      () => {
        all.retired.push(...this.#results.retired);
        all.events.push(...this.#results.events);
        all.bars.push(...this.#results.bars);
        if (this.#results.usedWallClock) this.checkpoint();
      },
    );
    if (this.engine.dirtyBytes > 0) this.checkpoint();
    return all;
  }

  finish(): SieveEvent[] {
    const events: SieveEvent[] = [];
    this.#repeat(
      () => this.engine.finish(this.#results),
      () => {
        events.push(...this.#results.events);
        this.lastBars.push(...this.#results.bars);
      },
    );
    return events;
  }

  get checkpointing(): boolean {
    return this.#checkpoint !== undefined;
  }

  beginCheckpoint(thorough = false): void {
    this.#checkpoint = this.engine.checkpoint(thorough);
  }

  /** The bytes are copied only now, so any that the engine changed meanwhile are caught. */
  storeCheckpoint(): void {
    for (const { key, bytes, derived } of this.#checkpoint!.changes) {
      this.#note(bytes ? 'write' : 'delete', key);
      if (bytes) this.pages.set(key, { bytes: new Uint8Array(bytes), derived });
      else this.pages.delete(key);
    }
    this.#checkpoint!.stored();
    this.#checkpoint = undefined;
  }

  checkpoint(): void {
    this.beginCheckpoint();
    this.storeCheckpoint();
  }

  /** Checkpoints until the next engine has nothing to replay, and so may have other settings. */
  snapshotAll(): void {
    this.drive(this.engine.recover());
    do {
      this.beginCheckpoint(true);
      this.storeCheckpoint();
    } while (this.engine.needsReplay);
  }

  change(changes: Partial<EngineSettings>): void {
    this.snapshotAll();
    this.settings = { ...this.settings, ...changes };
    this.reopen();
  }

  get storedBytes(): number {
    return [...this.pages.values()].reduce((sum, { bytes }) => sum + bytes.length, 0);
  }

  /** Pages come back at odd addresses, as a store's may. */
  drive<T>(work: Work<T>): T {
    let reads = 0;
    const read = (key: string): Uint8Array | undefined => {
      if (++reads > MOST_READS_PER_CALL) throw new Error(`the engine never stops reading ${key}`);
      const page = this.pages.get(key);
      if (!page) return undefined;
      this.#note('read', key);
      const copy = new Uint8Array(page.bytes.length + 1).subarray(1);
      copy.set(page.bytes);
      return copy;
    };
    let step = work.next();
    while (!step.done) {
      const { glance } = step.value;
      const pages = step.value.map(read);
      // Every second glance gets only the bytes that it asked for, and only during the call.
      pages.forEach((page, index) => {
        if (!glance || !page || (reads + index) % 2 === 0) return;
        const { from, to } = glance.spans[index];
        glance.show(index, page.fill(0xee, 0, from).fill(0xee, to));
        page.fill(0xee);
        pages[index] = undefined;
      });
      step = work.next(pages);
    }
    return step.value;
  }

  #repeat(work: () => Work<boolean>, collect: () => void): void {
    for (let more = true, calls = 0; more; calls++) {
      if (calls > 10_000) throw new Error('the engine always has more to do');
      this.#results.clear();
      more = this.drive(work());
      collect();
      if (this.engine.wantsCheckpoint && !this.checkpointing) this.checkpoint();
    }
  }

  #note(deed: string, key: string): void {
    this.deeds.add(`${deed} ${key[0]}`);
  }

  #output(): Output {
    const batch = this.#batch;
    const { featureCount, features, asOfUs, events, bars, unidentified } = this.#results;
    const lines = Array.from({ length: batch.count }, (_, row): Line => {
      const line = { symbol: batch.getText(batch.symbol, row), verdict: VERDICT_NAMES[batch.verdict[row]] };
      if (line.verdict !== 'accepted') return { ...line, detail: batch.details.get(row) };
      const values = features.subarray(row * featureCount, (row + 1) * featureCount);
      const derived = batch.hasTotal(row) && batch.kind[row] === Kind.Trade && { derivedQty: batch.qty[row] };
      return { ...line, ...derived, asOfUs: asOfUs[row], features: Array.from(values) };
    });
    return { lines, events: [...events], bars: [...bars], unidentified };
  }
}
