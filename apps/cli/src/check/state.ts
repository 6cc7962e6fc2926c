import { SieveError } from '@ticksieve/engine';
import { checkStoredState, type Start } from '@ticksieve/runtime';
import type { Finding } from './finding';

/** Holds the configuration against the state of an app that has run. */
export async function checkState(start: Start): Promise<Finding> {
  try {
    await checkStoredState(start);
    return { level: 'ok', text: 'the stored state fits the configuration' };
  } catch (error) {
    if (error instanceof SieveError) return { level: 'problem', text: error.message };
    throw error;
  }
}
