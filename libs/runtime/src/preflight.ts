import { hasRemedy, Scope } from './flow/scope';
import type { TopicPartition } from './ports/probe';
import type { RuntimePorts, RuntimeSettings } from './settings';
import { rebind } from './state/binding';
import { resumeLatest } from './task/latest-backfill';
import { decodeOffsetMetadata } from './task/offset-metadata';
import { MappingGuard } from './state/mapping-guard';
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

/**
 * Refuses a configuration that any partition would refuse, before one that has no state yet adopts it and
 * before the group is disturbed. An offset that is being committed just now is passed over: each
 * partition's owner checks again.
 */
export async function preflight({ settings, ports, topology }: Start): Promise<void> {
  const { input, source } = topology;
  const check = async ({ topic, partition }: TopicPartition): Promise<void> => {
    try {
      const committed = await ports.log.committedOffset(settings.app, topic, partition);
      if (!committed) return;
      const { binding, latest } = decodeOffsetMetadata(committed);
      rebind(binding, settings, topology);
      resumeLatest(latest, topology);
    } catch (error) {
      if (!hasRemedy(error, 'retry')) throw error;
    }
  };
  await Promise.all([...new Set([source, input])].flatMap(partitionsOf).map(check));
}
