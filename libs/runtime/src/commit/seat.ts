import { assert, SieveError } from '@ticksieve/engine';
import type { Scope } from '../flow/scope';
import type { GroupOffset } from '../ports/log';
import type { Place } from '../ports/probe';
import type { RecordWriter } from '../ports/records';
import type { Binding } from '../state/binding';
import { encodeBookmark, type Standing } from '../state/bookmark';
import type { Topic } from '../topology';
import type { Lane } from './lane';
import { samePlace, samePosition, type InputOffset, type Position } from './position';
import { Receipt } from './receipt';

const ABORTED = new SieveError(
  'retry',
  'lane_aborted',
  'A transaction was aborted because a partition left it.',
);

/** An input of a task, as the group's offsets have it. */
export interface ResumedInput extends InputOffset {
  /** False where the group has no offset for it yet. */
  readonly committed: boolean;
  /** For its commit metadata, unless it is the task's first input. */
  readonly binding: Binding;
}

/**
 * One task's place in a lane. A commit can begin at any await, so its holder writes records
 * and moves `position` in one synchronous step. Whoever has taken a writer is in the next commit with its
 * offset, and that is what lets the coordinator refuse the whole transaction of a former owner.
 */
export class Seat {
  readonly place: Place;
  readonly scope: Scope;
  /** The input before this is covered by what has been written. */
  position: Position = [];
  committed: Position = [];
  /** Called as each commit begins. It may still write. */
  standing: (() => Standing) | undefined;
  #lane: Lane;
  #inputs: readonly ResumedInput[] = [];
  /** Inputs that go to another task with the next commit. */
  #leaving: readonly ResumedInput[] = [];
  #cutAt: Position = [];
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

  /** Sets its inputs. The next commit also holds the offsets of `leaving`, for the last time. */
  resume(inputs: readonly ResumedInput[], leaving: readonly ResumedInput[] = []): void {
    this.#inputs = this.position = inputs;
    this.#leaving = leaving;
    this.committed = inputs.filter(({ committed }) => committed);
  }

  advance(position: Position): void {
    if (samePosition(position, this.position)) return;
    this.enter();
    this.position = position;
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

  /** For the lane: closes this seat's part of the transaction. Of the later inputs, it gives those that have moved. */
  cut(instance: string): GroupOffset[] {
    assert(this.standing, 'a seat that has written can describe itself');
    const lane = this.#lane.name;
    const describe = ({ topic, partition, offset }: InputOffset, standing: Standing): GroupOffset => ({
      topic,
      partition,
      offset,
      metadata: encodeBookmark({ offset, instance, lane, ...standing }),
    });
    const offsets = [describe(this.position[0], this.standing())];
    for (const [index, input] of this.position.entries()) {
      const last = this.committed[index] as InputOffset | undefined;
      if (index > 0 && !(last && samePlace(last, input) && last.offset === input.offset))
        offsets.push(describe(input, { binding: this.#inputs[index].binding }));
    }
    for (const input of this.#leaving) offsets.push(describe(input, { binding: input.binding }));
    this.#leaving = [];
    this.#cutAt = this.position;
    this.#committing = this.#open;
    this.#open = undefined;
    return offsets;
  }

  /** For the lane. */
  confirm(): Receipt {
    const receipt = this.#committing;
    assert(receipt, 'a commit follows a cut');
    this.#committing = undefined;
    this.committed = this.#cutAt;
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
