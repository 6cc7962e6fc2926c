import { SHARED_LANE } from '../commit/lanes';
import type { Seat } from '../commit/seat';
import type { Context } from '../context';
import { CLOSED, errorFields, hasCode, hasRemedy, type Scope } from '../flow/scope';
import { Signal } from '../flow/signal';
import type { GroupOffset, PartitionReader } from '../ports/log';
import type { Place } from '../ports/probe';
import type { RecordColumns } from '../ports/records';
import { inputLost } from '../refusals';
import { decodeBookmark, type Bookmark } from '../state/bookmark';
import { recheckTopics } from '../topology';

const UNSTABLE_POLL_MS = 20;
/** A live producer settles its pending offset well within this many polls. */
const POLLS_BEFORE_FENCING = 10;

/** The name of a partition's own lane. */
export function laneOf({ topology }: Context, { topic, partition }: Place): string {
  return `${topic === topology.source.name ? 'p' : 'in'}${partition}`;
}

/** One unbroken spell of work on a partition: from a recovery until a failure or a hand-over. */
export class Stint {
  readonly context: Context;
  readonly scope: Scope;
  readonly seat: Seat;
  readonly place: Place;
  /** Wakes the partition's loop. */
  readonly signal: Signal;
  /** Set to make the loop commit and end. */
  stopping = false;
  /** Why it waits for something outside, such as the registry. */
  pausedBy: string | undefined;

  constructor(context: Context, seat: Seat) {
    this.context = context;
    this.scope = seat.scope;
    this.seat = seat;
    this.place = seat.place;
    this.signal = new Signal(context.host);
    this.scope.onEnd(this.signal.raise);
  }

  /** The group's offset, once no transaction can change it any more. */
  async readBookmark(): Promise<Bookmark | undefined> {
    const { membership, lanes, instanceId } = this.context;
    for (const { profile } of membership.departed) lanes.fenceOnce(profile.instanceId, SHARED_LANE);
    const committed = await this.#stableOffset();
    if (!committed) return undefined;
    const bookmark = decodeBookmark(committed);
    const live = membership.roster.some(({ profile }) => profile.instanceId === bookmark.instance);
    if (!live) lanes.fenceOnce(bookmark.instance, bookmark.lane);
    else if (bookmark.instance === instanceId) lanes.fence(instanceId, bookmark.lane);
    return bookmark;
  }

  /** A reader of the partition, closed when the stint ends at the latest. */
  read(offset: number): PartitionReader {
    const reader = this.context.log.read(this.place.topic, this.place.partition, offset);
    this.scope.onEnd(() => reader.close());
    return reader;
  }

  /** Says why a reader's offset is out of range. Any other error comes back as it is. */
  async explain(error: unknown, reader: PartitionReader): Promise<unknown> {
    if (!hasCode(error, 'offset_out_of_range')) return error;
    const { log, settings, topology } = this.context;
    await this.scope.race(recheckTopics(log, settings, topology));
    const { start, end } = await this.scope.race(log.bounds(this.place.topic, this.place.partition));
    return inputLost(this.place, reader.position, start, end);
  }

  /** Reads `reader` up to an offset, handing on each batch. */
  async readUntil(
    reader: PartitionReader,
    records: RecordColumns,
    end: number,
    each: (position: number) => Promise<void>,
  ): Promise<void> {
    try {
      while (reader.position < end) {
        await this.context.turns.take();
        this.scope.check();
        if (reader.poll(records)) {
          while (records.count > 0 && records.offset[records.count - 1] >= end) records.count--;
          await each(Math.min(reader.position, end));
        } else if (reader.position < end) await this.scope.race(reader.ready());
      }
    } catch (error) {
      throw await this.explain(error, reader);
    }
  }

  /** Pauses this partition alone for as long as the work fails with `retry`. */
  async patiently<T>(work: () => T | Promise<T>): Promise<T> {
    try {
      return await this.scope.retry(work, (error) => {
        if (this.stopping) throw CLOSED;
        this.pausedBy = error.message;
        this.seat.busy = false;
        this.context.probe.log('warn', 'A partition is paused', { ...this.place, ...errorFields(error) });
      });
    } finally {
      this.pausedBy = undefined;
    }
  }

  async #stableOffset(): Promise<GroupOffset | undefined> {
    const { log, settings } = this.context;
    for (let polls = 1; ; polls++) {
      try {
        return await this.scope.race(
          log.committedOffset(settings.app, this.place.topic, this.place.partition),
        );
      } catch (error) {
        if (!hasRemedy(error, 'retry') || error.code !== 'offsets_unstable') throw error;
      }
      if (polls === POLLS_BEFORE_FENCING) this.#fenceOwnLanes();
      await this.scope.sleep(UNSTABLE_POLL_MS * Math.min(polls, 5));
    }
  }

  /** The pending offset may be that of a lane which this partition had to itself, here or in a dead instance. */
  #fenceOwnLanes(): void {
    const { membership, lanes, instanceId } = this.context;
    const lane = laneOf(this.context, this.place);
    lanes.fence(instanceId, lane);
    for (const { profile } of membership.departed) lanes.fenceOnce(profile.instanceId, lane);
  }
}
