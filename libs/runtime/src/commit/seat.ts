import { assert, SieveError } from '@ticksieve/engine';
import type { Scope } from '../flow/scope';
import type { GroupOffset } from '../ports/log';
import type { Place } from '../ports/probe';
import type { RecordWriter } from '../ports/records';
import { encodeBookmark, type Standing } from '../state/bookmark';
import type { Topic } from '../topology';
import type { Lane } from './lane';
import { Receipt } from './receipt';

const ABORTED = new SieveError(
  'retry',
  'lane_aborted',
  'A transaction was aborted because a partition left it.',
);

/**
 * One input partition's place in a lane. A commit can begin at any await, so its holder writes records
 * and moves `offset` in one synchronous step. Whoever has taken a writer is in the next commit with its
 * offset, and that is what lets the coordinator refuse the whole transaction of a former owner.
 */
export class Seat {
  readonly place: Place;
  readonly scope: Scope;
  /** The input below this offset is covered by what has been written. */
  offset = 0;
  committedOffset: number | undefined;
  /** Called as each commit begins. It may still write. */
  standing: (() => Standing) | undefined;
  #lane: Lane;
  #busy = false;
  #open: Receipt | undefined;
  #committing: Receipt | undefined;

  constructor(place: Place, scope: Scope, lane: Lane) {
    this.place = place;
    this.scope = scope;
    this.#lane = lane;
    lane.add(this);
    scope.onEnd(() => this.#leave());
  }

  get lane(): Lane {
    return this.#lane;
  }

  get dirty(): boolean {
    return this.#open !== undefined;
  }

  /** More input is at hand, so the lane should wait out `commit.every`. */
  get busy(): boolean {
    return this.#busy;
  }

  set busy(busy: boolean) {
    if (this.#busy === busy) return;
    this.#busy = busy;
    if (!busy) this.#lane.review();
  }

  /** Joins the open transaction. `sinceMs` is when the work began. */
  enter(sinceMs?: number): Receipt {
    this.scope.check();
    if (!this.#open) {
      this.#open = new Receipt(sinceMs ?? this.scope.host.nowMs());
      this.#lane.touch();
    }
    return this.#open;
  }

  /** Valid until the next await. */
  writer(topic: Topic, partition = this.place.partition): RecordWriter {
    this.enter();
    const writer = this.#lane.producer.writer(topic.name, partition % topic.partitions, topic.recordBytes);
    // An input's own stamp could be older than the output's retention, and the record would vanish at once.
    writer.timestampMs = Math.floor(this.scope.host.nowMs());
    return writer;
  }

  advance(offset: number): void {
    if (offset === this.offset) return;
    this.enter();
    this.offset = offset;
  }

  /** Resolves once all that has been written so far is committed, and asks for that to be now. */
  async flush(): Promise<void> {
    this.scope.check();
    this.hurry();
    await (this.#open ?? this.#committing)?.committed.promise;
  }

  hurry(): void {
    if (this.#open) this.#lane.hurry();
  }

  async moveTo(lane: Lane): Promise<void> {
    await this.flush();
    this.scope.check();
    assert(!this.#open && !this.#committing, 'nothing is written while a seat moves');
    this.#lane.remove(this);
    this.#lane = lane;
    lane.add(this);
  }

  /** Call after the scope has ended. From then on, only what the coordinator has seen can still commit. */
  async vacated(): Promise<void> {
    if (this.#lane.failed) await this.#lane.closed;
  }

  /** For the lane: closes this seat's part of the transaction. */
  cut(instance: string): GroupOffset {
    assert(this.standing, 'a seat that has written can describe itself');
    const { offset } = this;
    const metadata = encodeBookmark({ offset, instance, lane: this.#lane.name, ...this.standing() });
    this.#committing = this.#open;
    this.#open = undefined;
    return { ...this.place, offset, metadata };
  }

  /** For the lane. */
  confirm(offset: number): Receipt {
    const receipt = this.#committing;
    assert(receipt, 'a commit follows a cut');
    this.#committing = undefined;
    this.committedOffset = offset;
    receipt.committed.resolve();
    return receipt;
  }

  /** For the lane. */
  abandon(reason: unknown): void {
    this.#open?.committed.reject(reason);
    this.#committing?.committed.reject(reason);
    this.scope.end(reason);
  }

  /** Records cannot be taken out of a transaction, so leaving with any uncommitted ends the lane. */
  #leave(): void {
    if (this.#open ?? this.#committing) this.#lane.fail(ABORTED);
    this.#lane.remove(this);
  }
}
