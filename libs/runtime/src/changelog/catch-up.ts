import type { Context } from '../context';
import { hasCode, type Scope } from '../flow/scope';
import type { PartitionReader } from '../ports/log';
import { RecordColumns } from '../ports/records';
import { stateLost } from '../refusals';
import { tombstoneMs } from '../topology';
import type { Manifest } from './records';
import { sameCheckpoint, type CheckpointId } from './lineage';
import { unusable, type LocalStore } from '../state/local-store';

const PAGES_A_TURN = 128;

/** Streams a partition of the state topic into its local store, until the scope ends. */
export class Follower {
  readonly reader: PartitionReader;
  /** Records applied so far. */
  applied = 0;
  readonly #context: Context;
  readonly #scope: Scope;
  readonly #local: LocalStore;
  readonly #records = new RecordColumns(PAGES_A_TURN);

  /** `start` is the first offset that the topic still has. */
  constructor(context: Context, scope: Scope, local: LocalStore, partition: number, start: number) {
    const { offset, currentAtMs } = local.mark;
    if (offset > 0 && context.host.nowMs() - currentAtMs > tombstoneMs(context.topology) / 2) {
      throw unusable('is so old that it may have missed deletions');
    }
    this.#context = context;
    this.#scope = scope;
    this.#local = local;
    this.reader = context.log.read(context.topology.state.name, partition, Math.max(offset, start));
    scope.onEnd(() => this.reader.close());
  }

  /** Applies what has been fetched. False when there was nothing. */
  async step(): Promise<boolean> {
    await this.#context.turns.take();
    this.#scope.check();
    if (!this.#poll()) return false;
    this.#local.stage(this.#records);
    this.applied += this.#records.count;
    if (this.#local.stagedBytes >= this.#context.tuning.restoreBytes) {
      await this.#local.flush(this.reader.position);
    }
    return true;
  }

  #poll(): boolean {
    try {
      return this.reader.poll(this.#records);
    } catch (error) {
      throw hasCode(error, 'offset_out_of_range') ? unusable('lies outside the state topic') : error;
    }
  }
}

/**
 * Brings a local store to the partition's last committed checkpoint, which the group's offset names as
 * `target`. Without a target it reads to the topic's end, and returns whatever checkpoint is there.
 *
 * Compaction may run meanwhile. It only drops a page in favour of a later one, and none is later than
 * the last checkpoint, so the store is whole on reaching that one and not before.
 */
export async function catchUp(
  context: Context,
  parent: Scope,
  local: LocalStore,
  partition: number,
  target: CheckpointId | undefined,
): Promise<{ manifest: Manifest | undefined; pages: number }> {
  const arrived = (): boolean => {
    const { manifest, exact } = local.mark;
    return exact && !!target && !!manifest && sameCheckpoint(manifest.lineage[0], target);
  };
  if (arrived()) return { manifest: local.mark.manifest, pages: 0 };
  const { state } = context.topology;
  const wasEmpty = local.mark.offset === 0 && !local.mark.manifest;
  if ((local.mark.manifest?.lineage[0][1] ?? 0) > (target?.[1] ?? 0)) throw unusable('is ahead of Kafka');
  const { start, end } = await parent.race(context.log.bounds(state.name, partition));
  if (start === end && wasEmpty && !target) return { manifest: undefined, pages: 0 };

  const scope = parent.child();
  try {
    const follower = new Follower(context, scope, local, partition, start);
    const { reader } = follower;
    while (!arrived() && reader.position < end) {
      if (!(await follower.step()) && reader.position < end) await scope.race(reader.ready());
    }
    if (target && !arrived()) {
      throw wasEmpty
        ? stateLost(state.name, partition, "the checkpoint that the group's offset names is not there")
        : unusable('does not lead to the committed checkpoint');
    }
    await local.flush(reader.position, context.host.nowMs());
    return { manifest: local.mark.manifest, pages: follower.applied };
  } finally {
    scope.end();
  }
}
