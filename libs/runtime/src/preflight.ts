import { hasRemedy, Scope } from './flow/scope';
import type { RuntimePorts, RuntimeSettings } from './settings';
import { rebind } from './state/binding';
import { decodeBookmark } from './state/bookmark';
import { MappingGuard } from './state/mapping-guard';
import type { Topology } from './topology';

interface Start {
  readonly settings: RuntimeSettings;
  readonly ports: Pick<RuntimePorts, 'host' | 'log' | 'decoder'>;
  readonly topology: Topology;
}

/** Throws where `run` would refuse the configuration for the stored state. It writes nothing. */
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
  const { source } = topology;
  const check = async (partition: number): Promise<void> => {
    try {
      const committed = await ports.log.committedOffset(settings.app, source.name, partition);
      if (committed) rebind(decodeBookmark(committed).binding, settings, topology);
    } catch (error) {
      if (!hasRemedy(error, 'retry')) throw error;
    }
  };
  await Promise.all(Array.from({ length: source.partitions }, (_, partition) => check(partition)));
}
