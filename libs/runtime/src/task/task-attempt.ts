import { BATCH_ROWS } from '@ticksieve/engine';
import type { InputOffset, Position } from './position';
import type { ResumedInput, TaskCommit } from './task-commit';
import type { Context } from '../context';
import { CLOSED, errorFields, hasCode, hasRemedy, type Scope } from '../flow/scope';
import { Signal } from '../flow/signal';
import { ListSupply } from '../lists/list-supply';
import { TickReader } from '../lists/tick-reader';
import type { TickDecoder } from '../ports/codec';
import type { GroupOffset } from '../ports/log';
import type { TopicPartition } from '../ports/probe';
import { inputLost } from '../refusals';
import { EventTimeMerge } from '../repartition/event-time-merge';
import { Unweaver } from '../repartition/weave';
import { freshBinding, rebind } from '../state/binding';
import { decodeOffsetMetadata, type OffsetMetadata } from './offset-metadata';
import { reviewOf, reviveSettings, type Rules } from '../state/rules';
import { recheckTopics, repartitionTopicName } from '../topology';
import { Intake } from './intake';
import { RangeReader, type InputReader, type TaskReader } from './task-reader';

const UNSTABLE_POLL_MS = 20;

/** The name of a partition's own producer. */
export function producerNameOf({ topology }: Context, { topic, partition }: TopicPartition): string {
  return `${topic === topology.source.name ? 'p' : 'in'}${partition}`;
}

/** One unbroken spell of work on a partition: from a recovery until a failure or a hand-over. */
export class TaskAttempt {
  readonly context: Context;
  readonly scope: Scope;
  readonly commit: TaskCommit;
  readonly place: TopicPartition;
  /** Wakes the partition's loop. */
  readonly signal: Signal;
  /** Set to make the loop commit and end. */
  stopping = false;
  /** Why it waits for something outside, such as the registry. */
  pausedBy: string | undefined;
  #hasFenced = false;

  constructor(context: Context, commit: TaskCommit) {
    this.context = context;
    this.scope = commit.scope;
    this.commit = commit;
    this.place = commit.place;
    this.signal = new Signal(context.host);
    this.scope.onEnd(this.signal.raise);
  }

  /** The repartitioner computes no features, and its larger batches repeat a long list less often. */
  get batchRows(): number {
    const { settings, topology, tuning } = this.context;
    return this.place.topic === topology.source.name
      ? tuning.batchRows
      : (settings.tuning?.batchRows ?? BATCH_ROWS);
  }

  /** The group's offset, once no transaction can change it any more. */
  async readOffsetMetadata(place: TopicPartition = this.place): Promise<OffsetMetadata | undefined> {
    const { membership, producers } = this.context;
    this.#fencePredecessors();
    const committed = await this.#stableOffset(place);
    if (!committed) return undefined;
    const metadata = decodeOffsetMetadata(committed);
    const live = membership.assignments.some(({ profile }) => profile.instanceId === metadata.instance);
    if (!live) producers.fenceInstance(metadata.instance);
    return metadata;
  }

  /** Where the group has left these input partitions, or their starts. Refuses offsets that no longer apply. */
  resume(places: readonly TopicPartition[]): Promise<ResumedInput[]> {
    const { log, settings, topology } = this.context;
    const resumeOne = async (place: TopicPartition): Promise<ResumedInput> => {
      const input = topology.inputs.find(({ name }) => name === place.topic);
      const metadata = await this.readOffsetMetadata(place);
      if (metadata && input) rebind(metadata.binding, settings, topology, input);
      return {
        topic: place.topic,
        partition: place.partition,
        offset: metadata?.offset ?? (await this.scope.race(log.bounds(place.topic, place.partition))).start,
        part: metadata?.part,
        committed: metadata !== undefined,
        // A topic that is no longer configured keeps its binding.
        binding: (input ? undefined : metadata?.binding) ?? freshBinding(settings, topology, input),
      };
    };
    return Promise.all(places.map(resumeOne));
  }

  /**
   * Reads on from a position, or gives the committed input up to `until` once more. The reader is closed when the
   * attempt ends at the latest.
   */
  async read(from: Position, rules: Rules, until?: Position): Promise<TaskReader> {
    const { host, ports, settings } = this.context;
    const decoder = await this.patiently(() => ports.decoder(rules.mapping, until && reviewOf(rules)));
    const readers = from.map((start, index) => this.#readOne(decoder, start, until?.[index]));
    if (readers.length === 1) return readers[0];
    return new EventTimeMerge(readers, {
      host,
      engine: reviveSettings(rules, settings.engine),
      intake: await Intake.open(this, rules, 'review'),
      patienceMs: until ? undefined : settings.patienceMs,
    });
  }

  #readOne(decoder: TickDecoder, from: InputOffset, until: InputOffset | undefined): InputReader {
    const { log, settings } = this.context;
    const partition = log.read(from.topic, from.partition, from.offset);
    this.scope.onEnd(() => partition.close());
    const woven = from.topic === repartitionTopicName(settings.app);
    // The ticks at one offset are those of a record, or of a weave of any number of them.
    const beyond = until?.part === undefined ? 0 : woven ? Infinity : 1;
    const reader = new RangeReader(
      { ...from, until: until && until.offset + beyond },
      partition,
      this.#explain,
    );
    if (woven) return new TickReader(reader, new Unweaver(), from, until);
    // A position may still lie inside a record from when the mapping had a list.
    if (!decoder.split && from.part === undefined) return reader;
    return new TickReader(reader, new ListSupply(this, decoder, from), from, until);
  }

  readonly #explain = async (error: unknown, at: InputOffset): Promise<never> => {
    if (!hasCode(error, 'offset_out_of_range')) throw error;
    const { log, settings, topology } = this.context;
    await this.scope.race(recheckTopics(log, settings, topology));
    const { start, end } = await this.scope.race(log.bounds(at.topic, at.partition));
    throw inputLost(at, at.offset, start, end);
  };

  /** Pauses this partition alone for as long as the work fails with `retry`. */
  async patiently<T>(work: () => T | Promise<T>): Promise<T> {
    try {
      return await this.scope.retry(work, (error) => {
        if (this.stopping) throw CLOSED;
        this.pausedBy = error.message;
        this.commit.busy = false;
        this.context.probe.log('warn', 'A partition is paused', { ...this.place, ...errorFields(error) });
      });
    } finally {
      this.pausedBy = undefined;
    }
  }

  async #stableOffset({ topic, partition }: TopicPartition): Promise<GroupOffset | undefined> {
    const { log, settings } = this.context;
    for (let polls = 1; ; polls++) {
      try {
        return await this.scope.race(log.committedOffset(settings.app, topic, partition));
      } catch (error) {
        if (!hasRemedy(error, 'retry') || error.code !== 'offsets_unstable') throw error;
      }
      await this.scope.sleep(UNSTABLE_POLL_MS * Math.min(polls, 5));
    }
  }

  /** An earlier owner's open transaction holds back this partition's readers, and perhaps its offset. */
  #fencePredecessors(): void {
    const { membership, producers } = this.context;
    for (const { profile } of membership.departed) producers.fenceInstance(profile.instanceId);
    if (!this.#hasFenced) producers.fencePartition(producerNameOf(this.context, this.place));
    this.#hasFenced = true;
  }
}
