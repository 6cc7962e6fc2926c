import type { OracleSince } from './model';

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const formats = new Map<string, Intl.DateTimeFormat>();
const startsByDay = new Map<string, number[]>();

/** What the zone's clocks show at an instant, as if that were UTC. */
function wallMs(timeZone: string, instantMs: number): number {
  const fixed = /^(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?$/i.exec(timeZone);
  if (fixed)
    return instantMs + Number(`${fixed[1]}${MINUTE_MS}`) * (60 * Number(fixed[2]) + Number(fixed[3] ?? 0));
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
  formats.set(timeZone, format);
  const secondMs = 1000 * Math.floor(instantMs / 1000);
  return Date.parse(`${format.format(secondMs).replace(' ', 'T')}Z`) + instantMs - secondMs;
}

/** Each instant of a local day at which the clocks show the time, or else the one at which they jump over it. */
function startsOn(day: number, { timeOfDayUs, timeZone }: OracleSince): number[] {
  const key = `${day} ${timeOfDayUs} ${timeZone}`;
  let startsUs = startsByDay.get(key);
  if (startsUs === undefined) {
    const wantedMs = day * DAY_MS + Math.floor(timeOfDayUs / 1000);
    const guessesMs = [wantedMs - DAY_MS, wantedMs + DAY_MS].map(
      (nearMs) => wantedMs - (wallMs(timeZone, nearMs) - nearMs),
    );
    startsUs = guessesMs
      .filter((guessMs) => wallMs(timeZone, guessMs) === wantedMs)
      .map((startMs) => 1000 * startMs + (timeOfDayUs % 1000));
    if (startsUs.length === 0) {
      let jumpMs = MINUTE_MS * Math.floor(Math.min(...guessesMs) / MINUTE_MS);
      while (wallMs(timeZone, jumpMs) < wantedMs) jumpMs += MINUTE_MS;
      startsUs = [1000 * jumpMs];
    }
    startsByDay.set(key, startsUs);
  }
  return startsUs;
}

/** The latest such local time at or before `asOfUs`. */
export function sinceUs(since: OracleSince, asOfUs: number): number {
  if (!Number.isFinite(asOfUs)) return asOfUs;
  const today = Math.floor(asOfUs / 1000 / DAY_MS);
  const startsUs = [-2, -1, 0, 1].flatMap((days) => startsOn(today + days, since));
  return Math.max(...startsUs.filter((startUs) => startUs <= asOfUs));
}
