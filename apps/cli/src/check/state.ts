import { SieveError } from '@ticksieve/engine';
import { checkStoredState, SILENT_PROBE, type Log, type Topology } from '@ticksieve/runtime';
import type { Config } from '../config';
import { NODE_HOST } from '../run/node-host';
import { codecPorts, runtimeSettings } from '../run/wiring';
import type { Finding } from './finding';

/** Holds the configuration against the state of an app that has run. */
export async function checkState(log: Log, config: Config, topology: Topology): Promise<Finding> {
  const ports = { host: NODE_HOST, log, ...codecPorts(config, SILENT_PROBE) };
  try {
    await checkStoredState({ settings: runtimeSettings(config), ports, topology });
    return { level: 'ok', text: 'the stored state fits the configuration' };
  } catch (error) {
    if (error instanceof SieveError) return { level: 'problem', text: error.message };
    throw error;
  }
}
