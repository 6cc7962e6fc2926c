/** With every digit that the output files have. */
export function formatExact(value: number | null): string {
  if (value === null || !Number.isFinite(value)) return 'null';
  return String(value).replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','));
}

/** In UTC, with microseconds where it has any. A time beyond the calendar is given as its number. */
export function formatTime(timeUs: number): string {
  const timeMs = Math.floor(timeUs / 1000);
  const text = new Date(timeMs).toJSON() as string | null;
  if (text === null) return `${timeUs} µs`;
  const micros = timeUs - timeMs * 1000;
  return text.replace('T', ' ').replace('Z', micros > 0 ? String(micros).padStart(3, '0') : '');
}
