import { warmUpsAfter, type EngineSettings, type WarmUp } from '@ticksieve/engine';
import { formatDuration } from '../config/quantities';
import { formatCount } from '../printable';
import type { Finding } from './finding';

/** Says what will have no value for a while, when states that were stored under `stored` meet `next`. */
export function warmUpNotes(stored: readonly EngineSettings[], next: EngineSettings): Finding[] {
  const texts = new Set(stored.flatMap((old) => warmUpsAfter(old, next)).map(describe));
  return [...texts].map((text) => ({ level: 'note', text }));
}

function describe({ name, kind, missing, forUs, forTrades, endsWithDay }: WarmUp): string {
  const time = `up to ${formatDuration(forUs)} of event time`;
  const waits = [
    ...(forUs > 0 ? [endsWithDay ? `until its next since (${time})` : `for ${time}`] : []),
    ...(forTrades > 0 ? [`for up to ${formatCount(forTrades)} trades`] : []),
  ];
  const cause =
    missing.length > 0
      ? `the stored trades lack ${missing.join(', ')}`
      : 'its window reaches back past what was kept';
  const effect = kind === 'bar' ? 'will not be written' : 'will be null';
  return `${kind} ${name} ${effect} ${waits.join(' and ')} in each symbol that has ticked, because ${cause}`;
}
