import { hasCode } from '../flow/scope';
import type { Place } from '../ports/probe';
import { RecordColumns } from '../ports/records';
import type { RuntimePorts, RuntimeSettings } from '../settings';
import { freshBinding, rebind } from '../state/binding';
import { manifestAt, pageKeyAt, writeManifest, writePage, type Manifest } from '../state/changelog';
import { extend, randomId } from '../state/lineage';
import { firstManifest } from '../task/recovery';
import type { Stint } from '../task/stint';
import { takeOver } from './take-over';

export interface ResetOptions {
  /** The earliest offset, or a time in milliseconds since 1970. */
  readonly to: 'earliest' | number;
  /** Goes on from each partition's last checkpoint, rather than from an empty state. */
  readonly keepState?: boolean;
}

/** Writes one partition's part of the reset. */
type Step = () => void;

/** Moves the group to other offsets and gives it state to match, for all partitions in one transaction. */
export function resetApp(
  settings: RuntimeSettings,
  ports: RuntimePorts,
  options: ResetOptions,
): Promise<(Place & { offset: number })[]> {
  return takeOver(settings, ports, async (takeover) => {
    const { input, source } = takeover.context.topology;
    const places = [...new Set([input, source])].flatMap(({ name, partitions }) =>
      Array.from({ length: partitions }, (_, partition) => ({ topic: name, partition })),
    );
    const planned: { stint: Stint; step: Step }[] = [];
    const visit = async ([place, ...rest]: Place[]): Promise<void> => {
      await takeover.stint(place, async (stint) => {
        planned.push({ stint, step: await plan(stint, options) });
        if (rest.length > 0) return visit(rest);
        for (const { step } of planned) step();
        await Promise.all(planned.map(({ stint: { seat } }) => seat.flush()));
      });
    };
    await visit(places);
    return planned
      .map(({ stint }) => ({ ...stint.place, offset: stint.seat.offset }))
      .filter(({ topic }) => topic === input.name);
  });
}

async function plan(stint: Stint, { to, keepState }: ResetOptions): Promise<Step> {
  const { context, scope, seat, place } = stint;
  const { host, log, settings, topology } = context;
  await stint.readBookmark().catch((error: unknown) => {
    if (!hasCode(error, 'offsets_reset')) throw error;
  });
  const { start, end } = await scope.race(log.bounds(place.topic, place.partition));
  if (place.topic !== topology.input.name) seat.offset = end;
  else
    seat.offset =
      to === 'earliest' ? start : await scope.race(log.offsetAt(place.topic, place.partition, to));
  if (place.topic !== topology.source.name) {
    seat.standing = () => ({ binding: freshBinding(settings, topology) });
    return () => void seat.enter();
  }

  const { keys, last } = await survey(stint, keepState ?? false);
  const kept = keepState && last ? carryOver(stint, last) : undefined;
  // Forwarded ticks that the kept state has not seen are still to be read.
  if (kept && topology.source !== topology.input) {
    const sameTopic = last?.binding.viaId === topology.source.id;
    seat.offset = sameTopic ? Math.min(Math.max(kept.offset, start), end) : start;
  }
  const base = kept ?? firstManifest(stint, seat.offset);
  const manifest = { ...base, offset: seat.offset, lineage: extend(base.lineage, randomId(host.random())) };
  seat.standing = () => ({ binding: manifest.binding, checkpoint: manifest.lineage[0] });
  return () => {
    const out = seat.writer(topology.state);
    if (!kept) for (const key of keys) writePage(out, key, undefined);
    writeManifest(out, manifest);
  };
}

/** The state may outlive a re-created topic, but no other change that `run` refuses. */
function carryOver({ context: { settings, topology } }: Stint, manifest: Manifest): Manifest {
  const { inputId, viaId } = freshBinding(settings, topology);
  const binding = {
    ...manifest.binding,
    inputId,
    viaId: manifest.binding.viaId && (viaId ?? manifest.binding.viaId),
  };
  return { ...manifest, binding: rebind(binding, settings, topology) };
}

/** The live page keys of the state topic, or its last checkpoint. A damaged one does not hinder a plain reset. */
async function survey(stint: Stint, wantManifest: boolean): Promise<{ keys: Set<string>; last?: Manifest }> {
  const { context, scope, place } = stint;
  const { name } = context.topology.state;
  const { start, end } = await scope.race(context.log.bounds(name, place.partition));
  const reader = context.log.read(name, place.partition, start);
  const records = new RecordColumns();
  const keys = new Set<string>();
  let last: Manifest | undefined;
  try {
    await stint.readUntil(reader, records, end, () => {
      for (let row = 0; row < records.count; row++) {
        const key = pageKeyAt(records, row);
        if (key === undefined) last = wantManifest ? manifestAt(records, row) : undefined;
        else if (records.valueLength[row] < 0) keys.delete(key);
        else keys.add(key);
      }
      return Promise.resolve();
    });
  } finally {
    reader.close();
  }
  return { keys, last };
}
