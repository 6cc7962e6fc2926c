import { encodeText } from '@ticksieve/engine';
import { crc32, PARTITIONERS, type Partitioner } from '../partitioners';
import { FULL_CREDIT } from '../ports/codec';
import { repartitionEnded, settingChanged, sourceCountChanged, topicRecreated } from '../refusals';
import { Reroute, type Route } from '../routing/route';
import type { RuntimeSettings } from '../settings';
import type { Topic, Topology } from '../topology';

/**
 * The topics, partitioner and identity settings under which a partition's state was built. Using the state under
 * others would give wrong results.
 */
export interface Binding {
  readonly input: string;
  readonly inputId: string;
  /** The id of the repartition topic, where one is used. */
  readonly viaId?: string;
  readonly partitions: number;
  /** The checksums of `RuntimeSettings.identity`. They may not change once `accepted` is true. */
  readonly identity: Readonly<Record<string, number>>;
  readonly accepted: boolean;
  /**
   * The partitioners that would have sent every accepted tick to this partition. With a repartition topic, the first
   * is the one in use.
   */
  readonly fits: readonly Partitioner[];
  /** Under `input.partitioner: auto`, the group's choice. */
  readonly route?: Route;
  /** The checksum of the mapping in force, and its `TickDecoder.credit`. Release 0.1.0 stored none. */
  readonly proof?: { readonly mapping: number; readonly credit: number };
}

export function checksumOf(text: string): number {
  const bytes = encodeText(text);
  return crc32(bytes, 0, bytes.length);
}

/**
 * Gives the `TickDecoder.credit` that `mapping` has earned according to a binding. `stored` is the mapping of the
 * partition's last checkpoint.
 */
export function creditOf({ proof, accepted }: Binding, stored: string, mapping: string): number {
  if (proof) return proof.mapping === checksumOf(mapping) ? proof.credit : 0;
  return accepted && stored === mapping ? FULL_CREDIT : 0;
}

/** The same binding, unless the credit of its mapping has grown. */
export function withCredit(binding: Binding, credit: number): Binding {
  const { proof } = binding;
  return proof && credit > proof.credit ? { ...binding, proof: { ...proof, credit } } : binding;
}

/** The binding of a partition that has accepted nothing yet. */
export function freshBinding(
  settings: RuntimeSettings,
  topology: Topology,
  input: Topic = topology.input,
): Binding {
  const { source } = topology;
  return {
    input: input.name,
    inputId: input.id,
    ...(settings.repartition && { viaId: source.id }),
    partitions: source.partitions,
    identity: Object.fromEntries(
      Object.entries(settings.identity).map(([name, value]) => [name, checksumOf(value)]),
    ),
    accepted: false,
    fits: settings.repartition ? [settings.partitioner] : PARTITIONERS,
    ...(settings.choice && { route: settings.choice.route }),
    proof: { mapping: checksumOf(settings.mapping), credit: 0 },
  };
}

/** Carries a stored binding over to the present configuration, or refuses. Repartitioning may begin, but not end. */
export function rebind(
  stored: Binding,
  settings: RuntimeSettings,
  topology: Topology,
  input: Topic = topology.input,
): Binding {
  const fresh = freshBinding(settings, topology, input);
  if (stored.input !== fresh.input) throw settingChanged('topics.input');
  if (stored.inputId !== fresh.inputId) throw topicRecreated(fresh.input);
  const decided = stored.route !== undefined && stored.route !== 'undecided';
  if (decided && settings.choice?.kept === false && stored.route !== fresh.route)
    throw new Reroute(stored.route, 'group');
  if (stored.viaId !== undefined && stored.viaId !== fresh.viaId)
    throw fresh.viaId ? topicRecreated(topology.source.name) : repartitionEnded();
  if (stored.partitions !== fresh.partitions)
    throw sourceCountChanged(settings, stored.partitions, topology.source);
  const bound = stored.accepted || stored.viaId !== undefined;
  if (bound && !stored.fits.includes(settings.partitioner)) throw settingChanged('input.partitioner');
  if (!stored.accepted) return fresh;
  for (const name of Object.keys({ ...stored.identity, ...fresh.identity })) {
    if (stored.identity[name] !== fresh.identity[name]) throw settingChanged(name);
  }
  const carried = stored.route === fresh.route ? stored : { ...stored, route: fresh.route };
  return fresh.viaId ? { ...carried, viaId: fresh.viaId, fits: fresh.fits } : carried;
}
