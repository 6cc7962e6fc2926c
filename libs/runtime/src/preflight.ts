import type { EngineSettings } from '@ticksieve/engine';
import { committedCheckpoint } from './changelog/last-checkpoint';
import { ignoreRetry, Scope } from './flow/scope';
import type { TopicPartition } from './ports/probe';
import type { RuntimePorts, RuntimeSettings } from './settings';
import { rebind } from './state/binding';
import { resumeLatest } from './task/latest-backfill';
import { committedMetadata } from './task/offset-metadata';
import { MappingGuard } from './state/mapping-guard';
import { reviveSettings } from './state/rules';
import { partitionsOf, type Topology } from './topology';

export interface Start {
  readonly settings: RuntimeSettings;
  readonly ports: Pick<RuntimePorts, 'host' | 'log' | 'decoder'>;
  readonly topology: Topology;
}

/** Throws where `run` would refuse the configuration for the stored state. The routing must be resolved. It writes nothing. */
export async function checkStoredState(start: Start): Promise<void> {
  const { settings, ports, topology } = start;
  await preflight(start);
  await new MappingGuard(settings, ports, topology).check(new Scope(ports.host));
}

/** The settings under which the partitions' states were last stored, each once. */
export async function storedSettings({ settings, ports, topology }: Start): Promise<EngineSettings[]> {
  const scope = new Scope(ports.host);
  const lasts = await Promise.all(
    partitionsOf(topology.state).map((place) => committedCheckpoint(scope, ports.log, place)),
  );
  const rules = lasts.flatMap((last) => (last && last.manifest.symbols > 0 ? [last.manifest.rules] : []));
  const distinct = new Map(rules.map((each) => [each.engine, each]));
  return [...distinct.values()].map((each) => reviveSettings(each, settings.engine));
}

/**
 * Refuses a configuration that any partition would refuse, before one that has no state yet adopts it and
 * before the group is disturbed. An offset that is being committed just now is passed over: each
 * partition's owner checks again.
 */
export async function preflight({ settings, ports, topology }: Start): Promise<void> {
  const { input, source } = topology;
  const check = async (place: TopicPartition): Promise<void> => {
    const metadata = await committedMetadata(ports.log, settings.app, place).catch(ignoreRetry);
    if (!metadata) return;
    rebind(metadata.binding, settings, topology);
    resumeLatest(metadata.latest, topology);
  };
  await Promise.all([...new Set([source, input])].flatMap(partitionsOf).map(check));
}
