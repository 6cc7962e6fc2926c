import { DateTime } from 'luxon';
import { parseDuration } from '../config/quantities';
import { usageError } from '../files/input-files';

/** Milliseconds since 1970, from an ISO time with its zone or from a duration that counts back from now. */
export function parseMomentMs(option: string, text: string, words: string): number {
  const agoUs = parseDuration(text);
  const written = DateTime.fromISO(text, { setZone: true });
  const statedMs = written.zone?.type === 'fixed' ? written.toMillis() : NaN;
  const momentMs = Number.isNaN(agoUs) ? statedMs : Date.now() - Math.round(agoUs / 1000);
  if (!Number.isNaN(momentMs)) return Math.max(0, momentMs);
  throw usageError(
    `${option} takes ${words}, a time with its zone such as 2025-01-06T14:30:00Z, or how long ago such as 2h; not "${text}"`,
  );
}
