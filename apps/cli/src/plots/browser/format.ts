const WHOLE = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const PRECISE = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 10 });

export function formatWhole(value: number): string {
  return WHOLE.format(value);
}

/** A whole number in full, and any other to ten digits. */
export function formatValue(value: number | null | undefined): string {
  if (value == null) return 'null';
  if (Number.isSafeInteger(value)) return WHOLE.format(value);
  const extreme = Math.abs(value) < 1e-6 || Math.abs(value) >= 1e15;
  return extreme ? value.toExponential(4) : PRECISE.format(value);
}

/** Such as `2024-03-01 14:30:00.250 UTC`. A time beyond the calendar is given as its number. */
export function formatMoment(timeMs: number): string {
  const text: string | null = new Date(timeMs).toJSON();
  return text?.replace('T', ' ').replace('Z', ' UTC') ?? String(timeMs);
}

/** Such as `14:30:00`, in UTC. */
export function formatClock(timeMs: number): string {
  return formatMoment(timeMs).slice(11, 19);
}
