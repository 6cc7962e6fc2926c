export type Value = number | null;
export type Span = readonly [fromMs: number, toMs: number];

/** The stretches of more than `longestMs` without a point, including one from the last point to `endMs`. */
export function outagesIn(timesMs: readonly number[], longestMs: number, endMs: number): Span[] {
  return timesMs
    .map((timeMs, at): Span => [timeMs, timesMs[at + 1] ?? endMs])
    .filter(([fromMs, toMs]) => toMs - fromMs > longestMs);
}

/** The times and then each line's values, with a null point inside each outage so that no line crosses it. */
export function brokenAt(
  outages: readonly Span[],
  timesMs: readonly number[],
  lines: readonly (readonly Value[])[],
): [number[], ...Value[][]] {
  const ends = new Map(outages);
  const times = timesMs.flatMap((timeMs) => {
    const endMs = ends.get(timeMs);
    return endMs === undefined ? [timeMs] : [timeMs, (timeMs + endMs) / 2];
  });
  const broken = (values: readonly Value[]): Value[] =>
    values.flatMap((value, at) => (ends.has(timesMs[at]) ? [value, null] : [value]));
  return [times, ...lines.map(broken)];
}
