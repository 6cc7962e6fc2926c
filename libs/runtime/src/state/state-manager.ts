import { assert, Verdict, type Checkpoint, type Engine, type TickBatch, type Work } from '@ticksieve/engine';
import { samePosition, type Position } from '../task/position';
import type { TaskCommit } from '../task/task-commit';
import type { Context } from '../context';
import { ignore } from '../flow/signal';
import { changedSettings } from '../notices/changed-settings';
import type { Span } from '../ports/probe';
import type { Binding } from './binding';
import { positionOf, writeManifest, writePage, type Manifest } from '../changelog/records';
import { extend, randomId, type CheckpointId } from '../changelog/lineage';
import { openEngine, symbolsOf } from './open-engine';
import type { LocalStore } from './local-store';
import { reviveSettings, type Rules } from './rules';

/** Processing waits for the last checkpoint once this many times `checkpointBytes` have changed since. */
const DIRTY_BACKLOG = 4;

/**
 * A partition's engine and its checkpoints. A checkpoint goes to the state topic inside the open
 * transaction, and to the local store only after the commit. One is under way at a time.
 */
export class StateManager {
  binding: Binding;
  /** The wall time at which the next checkpoint is due, if anything has changed. */
  dueAtMs: number;
  readonly #context: Context;
  readonly #commit: TaskCommit;
  readonly #local: LocalStore;
  readonly #attempt: string;
  #engine: Engine;
  #rules: Rules;
  #formerMapping: string | undefined;
  #manifest: Manifest;
  #storing: Promise<void> | undefined;
  /** No later checkpoint begins below this offset of the state topic. */
  #floor: number;

  constructor(context: Context, commit: TaskCommit, local: LocalStore, manifest: Manifest, engine: Engine) {
    const { host, tuning } = context;
    this.#context = context;
    this.#commit = commit;
    this.#local = local;
    this.#attempt = randomId(host.random());
    this.#engine = engine;
    this.#rules = manifest.rules;
    this.#formerMapping = manifest.formerMapping;
    this.#manifest = manifest;
    this.#floor = local.mark.offset;
    this.binding = manifest.binding;
    // A random phase keeps the partitions from all checkpointing in one commit.
    this.dueAtMs = host.nowMs() + tuning.checkpointEveryMs * host.random();
  }

  get engine(): Engine {
    return this.#engine;
  }

  get rules(): Rules {
    return this.#rules;
  }

  get featureCount(): number {
    return reviveSettings(this.#rules, this.#context.settings.engine).features.length;
  }

  get manifest(): Manifest {
    return this.#manifest;
  }

  get checkpointId(): CheckpointId {
    return this.#manifest.lineage[0];
  }

  /** True while a checkpoint has not reached the store. */
  get storing(): boolean {
    return this.#storing !== undefined;
  }

  run<T>(work: Work<T>): Promise<T> {
    return this.#local.run(work);
  }

  /** Call with each batch of input that the engine has judged. */
  judged({ verdict, count }: TickBatch): void {
    if (this.#formerMapping !== undefined && verdict.subarray(0, count).includes(Verdict.Accepted))
      this.#formerMapping = undefined;
  }

  /** `position`, here and below, is how far the engine has read. */
  changed(position: Position): boolean {
    const saved = positionOf(this.#manifest, this.#context.settings.app, this.#commit.place.partition);
    return !samePosition(position, saved) || this.#engine.dirtyBytes > 0;
  }

  /**
   * Call this between two batches. It takes a checkpoint if too much has changed, or if `timely` is set and one is
   * due.
   */
  async tend(position: Position, timely: boolean): Promise<void> {
    const { memory, host, tuning } = this.#context;
    const engine = this.#engine;
    engine.setBudget(memory.claim(this, engine.neededWindowBytes));
    const fullBytes = Math.min(tuning.checkpointBytes, this.#commit.transactions.producer.transactionBytes);
    if (this.#storing) {
      if (!engine.wantsCheckpoint && engine.dirtyBytes < DIRTY_BACKLOG * fullBytes) return;
      await this.stored();
    }
    const full = engine.wantsCheckpoint || engine.dirtyBytes >= fullBytes;
    if (full || (timely && host.nowMs() >= this.dueAtMs && this.changed(position))) this.checkpoint(position);
  }

  /** Writes a checkpoint into the open transaction, in one synchronous step. */
  checkpoint(position: Position, thorough = false): void {
    assert(!this.#storing, 'one checkpoint is under way at a time');
    const { host, probe, topology, tuning } = this.#context;
    const out = this.#commit.writer(topology.state);
    const span = probe.span('checkpoint', this.#commit.place);
    const checkpoint = this.#engine.checkpoint(thorough, this.#commit.transactions.producer.transactionBytes);
    const { seed, lineage } = this.#manifest;
    const [first, ...others] = position.map(({ topic, partition, offset, part }) => ({
      topic,
      partition,
      offset,
      part,
    }));
    this.#manifest = {
      lineage: extend(lineage, this.#attempt),
      offset: first.offset,
      part: first.part,
      ...(others.length > 0 && { others }),
      seed,
      symbols: symbolsOf(this.#engine),
      rules: this.#rules,
      binding: this.binding,
      formerMapping: this.#formerMapping,
    };
    for (const { key, bytes, derived } of checkpoint.changes) if (!derived) writePage(out, key, bytes);
    writeManifest(out, this.#manifest);
    this.dueAtMs = host.nowMs() + tuning.checkpointEveryMs * (0.75 + host.random() / 2);
    this.#storing = this.#store(checkpoint, this.#commit.enter().committed.promise, span);
  }

  /** Hurries the checkpoint that is under way, if any, and waits for it. */
  async stored(): Promise<void> {
    if (this.#storing) this.#commit.hurry();
    await this.#storing;
    this.#commit.scope.check();
  }

  /** Makes all that the engine has done durable. */
  async save(position: Position): Promise<void> {
    await this.stored();
    if (this.changed(position)) this.checkpoint(position);
    await this.stored();
  }

  /** Goes over to other rules. They are in a checkpoint before they decide anything. */
  async adopt(rules: Rules, position: Position): Promise<void> {
    if (rules.engine !== this.#rules.engine) {
      await this.save(position);
      // The journal can only be replayed under the rules that wrote it.
      while (this.#engine.needsReplay) {
        this.checkpoint(position, true);
        await this.stored();
      }
      this.#engine = await openEngine(this.#context, this.#commit.scope, this.#local, {
        ...this.#manifest,
        rules,
      });
    }
    await this.stored();
    if (rules.mapping !== this.#rules.mapping && this.binding.accepted)
      this.#formerMapping ??= this.#rules.mapping;
    this.#commit.enter().changedSettings = changedSettings(this.#context.ports, this.#rules, rules);
    this.#rules = rules;
    this.checkpoint(position);
  }

  /** Call after the scope has ended. The store is then free for its next user. */
  async closed(): Promise<void> {
    await this.#storing;
    this.#context.memory.release(this);
  }

  async #store(checkpoint: Checkpoint, committed: Promise<void>, span: Span): Promise<void> {
    const { host, log, topology } = this.#context;
    const floor = this.#floor;
    try {
      await committed;
      await this.#local.adopt(checkpoint.changes, this.#manifest, floor, host.nowMs());
      span.end(checkpoint.changes.length);
      checkpoint.stored();
      // Another owner may have written by now. This offset is safe to use all the same, because it is stored only
      // with a later checkpoint of ours, which could not commit in that case.
      log
        .endOffset(topology.state.name, this.#commit.place.partition)
        .then((end) => (this.#floor = end), ignore);
    } catch (error) {
      span.end(0, error);
      this.#commit.scope.end(error);
    }
    this.#storing = undefined;
  }
}
