import { SieveError } from '@ticksieve/engine';
import { checkStoredState, storedSettings, type Start } from '@ticksieve/runtime';
import type { Finding } from './finding';
import { warmUpNotes } from './warm-ups';

/** Holds the configuration against the state of an app that has run. */
export async function checkState(start: Start): Promise<Finding[]> {
  try {
    await checkStoredState(start);
    const notes = warmUpNotes(await storedSettings(start), start.settings.engine);
    return [{ level: 'ok', text: 'the stored state fits the configuration' }, ...notes];
  } catch (error) {
    if (error instanceof SieveError) return [{ level: 'problem', text: error.message }];
    throw error;
  }
}
