import { TickBatch, validateTicks } from '@ticksieve/engine';
import { hasCode, type Scope } from '../flow/scope';
import { ignore } from '../flow/signal';
import { ticksOf } from '../lists/list-cursor';
import type { TickDecoder } from '../ports/codec';
import type { TopicPartition } from '../ports/probe';
import { originsAt, RecordColumns } from '../ports/records';
import { readRange } from '../read-range';
import { identityChanged } from '../refusals';
import { Unwrapper } from '../repartition/envelope';
import type { RuntimePorts, RuntimeSettings } from '../settings';
import type { Topology } from '../topology';
import { checksumOf, creditOf } from './binding';
import { settledMetadata } from '../task/offset-metadata';
import { mappingsOf } from '../changelog/records';
import { IdentityComparison } from './identity-comparison';
import { committedCheckpoint } from '../changelog/last-checkpoint';

/** How many offsets of a partition make a sample. */
const SAMPLE_OFFSETS = 4096;

/** A partition whose remembered ticks were read under other mappings than the present one. */
interface Past {
  readonly partition: number;
  readonly offset: number;
  readonly mappings: readonly string[];
}

/**
 * Checks the present mapping against the stored state of all partitions. It refuses a mapping that would give recent
 * ticks another identity, since their duplicates would get through. It also gives the decoder the credit that the
 * mapping earned in earlier runs.
 */
export class MappingGuard {
  readonly #settings: RuntimeSettings;
  readonly #ports: Pick<RuntimePorts, 'log' | 'decoder'>;
  readonly #topology: Topology;
  /** The stored mappings that have been checked and may be replaced by the present one. */
  readonly #cleared: Set<string>;
  #checking: Promise<void> | undefined;

  constructor(settings: RuntimeSettings, ports: Pick<RuntimePorts, 'log' | 'decoder'>, topology: Topology) {
    this.#settings = settings;
    this.#ports = ports;
    this.#topology = topology;
    this.#cleared = new Set([settings.mapping]);
  }

  /**
   * Checks that a partition may replace these mappings by the present one. Another instance may have stored them
   * since the check at the start.
   */
  async admit(scope: Scope, mappings: readonly string[]): Promise<void> {
    while (this.#checking) await scope.race(this.#checking.catch(ignore));
    if (mappings.every((mapping) => this.#cleared.has(mapping))) return;
    await (this.#checking = this.check(scope).finally(() => (this.#checking = undefined)));
  }

  async check(scope: Scope): Promise<void> {
    const decoder = await this.#ports.decoder(this.#settings.mapping);
    const partitions = Array.from({ length: this.#topology.source.partitions }, (_, partition) => partition);
    const pasts = await Promise.all(partitions.map((partition) => this.#pastOf(scope, partition, decoder)));
    for (const mapping of new Set(pasts.flatMap((past) => past?.mappings ?? []))) {
      if (this.#cleared.has(mapping)) continue;
      const users = pasts.filter((past): past is Past => past?.mappings.includes(mapping) ?? false);
      decoder.vouch?.(await this.#compare(scope, mapping, users));
      this.#cleared.add(mapping);
    }
  }

  async #pastOf(scope: Scope, partition: number, decoder: TickDecoder): Promise<Past | undefined> {
    const { log } = this.#ports;
    const { app, mapping } = this.#settings;
    const { source, state } = this.#topology;
    // Where the offset is pending or was set by another tool, the checkpoint stands in for it.
    const metadata = await settledMetadata(log, app, { topic: source.name, partition });
    const proof = metadata?.binding.proof;
    if (proof?.mapping === checksumOf(mapping)) return void decoder.vouch?.(proof.credit);
    const last = await committedCheckpoint(scope, log, { topic: state.name, partition });
    if (!last) return undefined;
    const { binding, offset } = metadata ?? last.manifest;
    decoder.vouch?.(creditOf(binding, last.manifest.rules.mapping, mapping));
    return binding.accepted ? { partition, offset, mappings: mappingsOf(last.manifest) } : undefined;
  }

  /** How far a further input has been read. While that is being committed, all of it counts. */
  async #committed({ topic, partition }: TopicPartition): Promise<number> {
    try {
      return (await this.#ports.log.committedOffset(this.#settings.app, topic, partition))?.offset ?? 0;
    } catch (error) {
      if (hasCode(error, 'offsets_unstable')) return Infinity;
      throw error;
    }
  }

  /** Throws, or returns the credit that the present mapping has earned on the samples. */
  async #compare(scope: Scope, stored: string, users: readonly Past[]): Promise<number> {
    const { input, inputs, source, clean } = this.#topology;
    const { log } = this.#ports;
    const mappings = [stored, this.#settings.mapping];
    const decoders = await Promise.all(
      mappings.map(async (each) => this.#ports.decoder(each, { review: true })),
    );
    const batches = [new TickBatch(), new TickBatch()];
    const records = new RecordColumns();
    /** By topic and partition. Each topic has its own mapping, so one's ids say nothing for another's. */
    const comparisons = new Map<string, IdentityComparison[]>();
    const comparisonOf = (origin: string, partition: number): IdentityComparison => {
      const topic = origin === clean.name || origin === source.name ? input.name : origin;
      const ofTopic = comparisons.get(topic) ?? [];
      comparisons.set(topic, ofTopic);
      return (ofTopic[partition] ??= new IdentityComparison(this.#settings.engine.horizonUs));
    };

    /** `before` is given where the records are committed input. Without it, the partition's newest are read. */
    const sample = async (partition: number, place: TopicPartition, before?: number): Promise<void> => {
      const { start, stableEnd } = await log.bounds(place.topic, place.partition);
      const to = Math.min(before ?? Infinity, stableEnd);
      const range = { ...place, from: Math.max(start, to - SAMPLE_OFFSETS), to };
      const wrapped = source !== input && place.topic === source.name;
      const unwrapper = wrapped ? new Unwrapper(place, input.name, records.capacity) : undefined;
      const own = originsAt(place, records.capacity);
      await readRange(scope, log, range, records, async () => {
        records.origins = own;
        unwrapper?.unwrap(records);
        // A mapping without a list reads a record as the first element, so the two are compared row by row.
        for await (const ticks of ticksOf(decoders[decoders[1].split ? 1 : 0], records)) {
          for (const [index, batch] of batches.entries()) {
            await decoders[index].decode(ticks, batch);
            validateTicks(batch);
          }
          const { places, index } = ticks.origins ?? own;
          for (let row = 0; row < ticks.count; row++) {
            const comparison = comparisonOf(places[index[row]].topic, partition);
            comparison.add(batches[0], batches[1], before !== undefined, row, row + 1);
            if (comparison.altered) throw identityChanged(comparison.altered);
          }
        }
      });
    };

    // The clean topic holds accepted ticks even where the input ends in junk, or has been created again.
    const hasClean = (await log.describeTopic(clean.name)) !== undefined;
    const most = Math.max(source.partitions, ...inputs.map(({ partitions }) => partitions));
    for (let partition = 0; partition < most; partition++) {
      const past = users.find((user) => user.partition === partition);
      if (past && hasClean)
        await sample(partition, { topic: clean.name, partition: partition % clean.partitions }, Infinity);
      if (past) await sample(partition, { topic: source.name, partition }, past.offset);
      for (const { name, partitions } of inputs) {
        if (partition >= partitions) continue;
        const place = { topic: name, partition };
        if (past && source === input && name !== input.name)
          await sample(partition, place, await this.#committed(place));
        await sample(partition, place);
      }
    }
    for (const ofTopic of comparisons.values()) {
      // A quiet partition may have no record of the feed's new shape yet.
      const lost = ofTopic
        .flatMap((comparison) => [...comparison.lost.values()])
        .find(({ part }) => !ofTopic.some(({ moved }) => moved.has(part)));
      if (lost) throw identityChanged(lost);
    }
    return decoders[1].credit ?? 0;
  }
}
