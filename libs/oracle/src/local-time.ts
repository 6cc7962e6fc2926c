import type { OracleSince } from './model';

const DAY_MS = 86_400_000;
const formats = new Map<string, Intl.DateTimeFormat>();
const startsByDay = new Map<string, number>();

/** What the zone's clocks show at an instant, as if that were UTC. */
function wallMs(timeZone: string, instantMs: number): number {
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
  formats.set(timeZone, format);
  const secondMs = 1000 * Math.floor(instantMs / 1000);
  return Date.parse(`${format.format(secondMs).replace(' ', 'T')}Z`) + instantMs - secondMs;
}

/** A time that the clocks show twice counts the first time. One that they skip is read with the earlier offset. */
function startOn(day: number, { timeOfDayUs, timeZone }: OracleSince): number {
  const key = `${day} ${timeOfDayUs} ${timeZone}`;
  let startUs = startsByDay.get(key);
  if (startUs === undefined) {
    const wantedMs = day * DAY_MS + Math.floor(timeOfDayUs / 1000);
    const guessesMs = [wantedMs - DAY_MS, wantedMs + DAY_MS].map(
      (nearMs) => wantedMs - (wallMs(timeZone, nearMs) - nearMs),
    );
    const startMs = guessesMs.find((guessMs) => wallMs(timeZone, guessMs) === wantedMs) ?? guessesMs[0];
    startUs = 1000 * startMs + (timeOfDayUs % 1000);
    startsByDay.set(key, startUs);
  }
  return startUs;
}

/** The latest such local time at or before `asOfUs`. */
export function sinceUs(since: OracleSince, asOfUs: number): number {
  if (!Number.isFinite(asOfUs)) return asOfUs;
  let day = Math.floor(asOfUs / 1000 / DAY_MS) + 1;
  while (startOn(day, since) > asOfUs) day--;
  return startOn(day, since);
}
