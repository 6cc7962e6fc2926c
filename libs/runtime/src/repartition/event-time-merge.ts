import { dueBefore, MergeQueue, type EngineSettings } from '@ticksieve/engine';
import type { Position } from '../task/position';
import { Signal } from '../flow/signal';
import type { Host } from '../ports/host';
import type { TopicPartition } from '../ports/probe';
import type { Origins, RecordColumns } from '../ports/records';
import type { Intake } from '../task/intake';
import type { InputReader, TaskReader } from '../task/task-reader';
import { MergedPartition } from './merged-partition';
import { RecordCopier } from './record-copier';
import { Silence } from './silence';

/** A batch of large records ends at about this size. */
const BATCH_BYTES = 2 << 20;
/**
 * In a live feed, a record that has waited for the whole patience is taken as misdated, and released, if its time is
 * this far ahead of one of the next few records.
 */
const MISDATED_LEAD_US = 60_000_000;
const MISDATED_RUN = 3;

interface MergeOptions {
  readonly host: Host;
  readonly engine: EngineSettings;
  /** Reads the records' times. */
  readonly intake: Intake;
  /** Undefined where the readers stop at fixed offsets, to give committed input once more. */
  readonly patienceMs: number | undefined;
}

/**
 * Reads several partitions in the order of their event times. It holds a batch of each and fetches no further, so
 * its memory does not depend on how far one is ahead. It keeps nothing but offsets, and can start anywhere.
 *
 * Committed input is read again by the records' times alone. Wherever anything else decided, such as the wall
 * clock or a record beyond the batch, the batch is not `repeatable`.
 */
export class EventTimeMerge implements TaskReader {
  waitsFor: TaskReader['waitsFor'] = 'other';
  wakeAtMs = Infinity;
  repeatable = false;
  readonly #options: MergeOptions;
  readonly #partitions: readonly MergedPartition[];
  readonly #origins: Origins;
  readonly #queue = new MergeQueue<MergedPartition>();
  readonly #copier = new RecordCopier();
  readonly #silence: Silence;
  readonly #news: Signal;
  /** The partitions that need another poll, because they hold no record or only their last one. */
  readonly #short: Set<MergedPartition>;
  /** The silent partitions that the merge has stopped waiting for. */
  readonly #passedOver = new Set<MergedPartition>();
  readonly #listening = new Set<MergedPartition>();
  #highestUs = -Infinity;
  /**
   * True if the order may differ from that of the records' times alone. It starts true, since the previous owner may
   * have stopped waiting for a partition.
   */
  #irregular = true;

  constructor(readers: readonly InputReader[], options: MergeOptions) {
    const { host, intake, patienceMs = 0 } = options;
    const { capacity } = intake.batch;
    const places = readers.map(({ position: [{ topic, partition }] }) => ({ topic, partition }));
    const ranked = places.toSorted(byName);
    this.#options = options;
    this.#partitions = places.map(
      (place, index) => new MergedPartition(place, index, ranked.indexOf(place), readers[index], capacity),
    );
    this.#origins = { places, index: new Int32Array(capacity) };
    this.#silence = new Silence(places.length, patienceMs, host.nowMs());
    this.#news = new Signal(host);
    this.#short = new Set(this.#partitions);
  }

  get position(): Position {
    return this.#partitions.map(({ position }) => position);
  }

  get end(): number {
    return this.#partitions.reduce((sum, { reader }) => sum + reader.end, 0);
  }

  async poll(into: RecordColumns): Promise<boolean> {
    const nowMs = this.#options.host.nowMs();
    this.#copier.clear(into);
    into.origins = this.#origins;
    const idle = this.#partitions.every(({ held }) => held === 0);
    for (const { index, reader, held } of this.#partitions) {
      if (held > 0) this.#silence.hold(index, nowMs);
      this.#silence.observe(index, reader.end, idle, nowMs);
    }
    this.#releaseMisdated(nowMs);
    for (let more = true; more;) {
      await this.#refill(nowMs);
      more = this.#mayGoOn(nowMs) && this.#emit(into, nowMs);
    }
    if (into.count === 0) return false;
    this.repeatable = !this.#irregular;
    this.#irregular = false;
    return true;
  }

  ready(): Promise<void> {
    return this.#news.wait();
  }

  close(): void {
    for (const { reader } of this.#partitions) reader.close();
    this.#news.raise();
  }

  async #refill(nowMs: number): Promise<void> {
    const { engine, intake } = this.#options;
    this.#queue.extract((partition) => this.#short.has(partition));
    for (const partition of this.#short) {
      while (partition.held < 2) {
        const polled = partition.poll();
        if (polled === false || !(await polled)) break;
        if (!(await intake.decode(partition.records)) || !partition.reader.repeatable)
          partition.unsettled = partition.held;
        partition.noteTimes(intake.batch, engine.maxFutureUs);
      }
      if (partition.held < 2) this.#listen(partition);
      else this.#short.delete(partition);
      if (partition.held === 0) continue;
      this.#enqueue(partition, nowMs);
      if (this.#passedOver.delete(partition) && partition.dueUs <= this.#highestUs) this.#irregular = true;
    }
  }

  /**
   * Whether the merge may emit. It may not while some partition could still bring an earlier record, and it then
   * notes what it waits for.
   */
  #mayGoOn(nowMs: number): boolean {
    const short = [...this.#short];
    this.wakeAtMs = Infinity;
    const unfetched = short.find(({ reader }) => reader.waitsFor !== 'input');
    this.waitsFor = unfetched?.reader.waitsFor ?? 'input';
    if (unfetched) return false;

    const empty = short.filter(({ held }) => held === 0);
    if (empty.length === this.#partitions.length) return false;
    const silentAtMs = Math.max(...empty.map(({ index }) => this.#silence.silentAtMs(index)));
    if (nowMs < silentAtMs && this.#options.patienceMs !== undefined) {
      this.wakeAtMs = silentAtMs;
      // Until some partition gets new records, those in hand are taken to be the end of a backlog rather than a live
      // feed.
      if (this.#silence.grewAtMs === -Infinity) this.waitsFor = 'other';
      return false;
    }
    for (const partition of empty) this.#passedOver.add(partition);
    return true;
  }

  /** Moves records into the batch until a partition runs short. False when the batch is full. */
  #emit(into: RecordColumns, nowMs: number): boolean {
    const copier = this.#copier;
    const { index } = this.#origins;
    while (into.count < into.capacity && copier.size < BATCH_BYTES) {
      const partition = this.#queue.pop() as MergedPartition;
      if (partition.dueUs !== partition.timeUs(0) || partition.unsettled > 0) this.#irregular = true;
      if (partition.dueUs > this.#highestUs) this.#highestUs = partition.dueUs;
      index[into.count] = partition.index;
      partition.moveNext(copier, into);
      if (partition.held < 2) {
        this.#short.add(partition);
        this.#silence.hold(partition.index, nowMs);
        this.#silence.observe(partition.index, partition.reader.end, false, nowMs);
        return true;
      }
      this.#enqueue(partition, nowMs);
    }
    return false;
  }

  #enqueue(partition: MergedPartition, nowMs: number): void {
    const { engine, patienceMs } = this.#options;
    const timeUs = partition.timeUs(0);
    if (patienceMs === undefined) partition.dueUs = timeUs;
    else if (timeUs > 1000 * nowMs + engine.maxFutureUs) partition.dueUs = -Infinity;
    else partition.dueUs = dueBefore(timeUs, partition.timeUs(1), engine.horizonUs);
    partition.dueSinceMs = nowMs;
    this.#queue.push(partition);
  }

  /**
   * Releases records whose times are wrongly far ahead. Such a record would otherwise block its partition until the
   * other partitions reached its time.
   */
  #releaseMisdated(nowMs: number): void {
    const sinceMs = this.#silence.grewAtMs - (this.#options.patienceMs ?? Infinity);
    if (this.waitsFor !== 'input') return;
    for (const partition of this.#queue.extract(
      (each) => each.dueSinceMs < sinceMs && isMisdated(each, nowMs),
    )) {
      partition.dueUs = -Infinity;
      this.#queue.push(partition);
    }
  }

  #listen(partition: MergedPartition): void {
    if (this.#listening.has(partition)) return;
    this.#listening.add(partition);
    void partition.reader.ready().then(() => {
      this.#listening.delete(partition);
      this.#news.raise();
    });
  }
}

function isMisdated(partition: MergedPartition, nowMs: number): boolean {
  // A time in the future is certainly wrong, so any lead is enough.
  const leadUs = partition.timeUs(0) > 1000 * nowMs ? 0 : MISDATED_LEAD_US;
  for (let ahead = 1; ahead <= MISDATED_RUN; ahead++) {
    if (dueBefore(partition.timeUs(0), partition.timeUs(ahead), leadUs) === -Infinity) return true;
  }
  return false;
}

function byName(a: TopicPartition, b: TopicPartition): number {
  if (a.topic === b.topic) return a.partition - b.partition;
  return a.topic < b.topic ? -1 : 1;
}
