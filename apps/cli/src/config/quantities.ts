const DURATION_UNITS_US: Readonly<Record<string, number>> = {
  d: 86_400e6,
  h: 3600e6,
  m: 60e6,
  s: 1e6,
  ms: 1e3,
  us: 1,
};
const SIZE_PREFIXES = 'KMGT';

export const DURATION = /^(\d+(?:\.\d+)?) ?(us|ms|s|m|h|d)$/;
export const SIZE = /^(\d+(?:\.\d+)?) ?([KMGTkmgt])(?:i?[Bb])?$/;

/** Microseconds, or NaN where the text is no duration. */
export function parseDuration(text: string): number {
  const match = DURATION.exec(text);
  return match ? Math.round(Number(match[1]) * DURATION_UNITS_US[match[2]]) : NaN;
}

export function formatDuration(us: number): string {
  if (us === Infinity) return 'forever';
  if (us === 0) return '0s';
  const [unit, unitUs] = Object.entries(DURATION_UNITS_US).find(([, each]) => us % each === 0) ?? ['us', 1];
  return `${us / unitUs}${unit}`;
}

/** Bytes, or NaN where the text is no size. Each prefix is 1024 times the one before. */
export function parseSize(text: string): number {
  const match = SIZE.exec(text);
  return match
    ? Math.round(Number(match[1]) * 1024 ** (1 + SIZE_PREFIXES.indexOf(match[2].toUpperCase())))
    : NaN;
}
