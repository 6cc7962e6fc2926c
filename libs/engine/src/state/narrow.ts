/*
 * A stored number is narrow, and takes one word, where it is above 0 and a count of its units gives it back exactly.
 * Otherwise it is wide: a double. The units are part of the stored format.
 */
export const Units = { Whole: 1, Price: 10_000 } as const;

/** Writes a number, and returns its width in words. It comes from a column, so that no double is boxed. */
export function writeNumber(
  to: DataView,
  at: number,
  column: Float64Array,
  index: number,
  units: number,
): number {
  const value = column[index];
  const count = (value * units + 0.5) | 0;
  if (count > 0 && count / units === value) {
    to.setInt32(at, count, true);
    return 1;
  }
  to.setFloat64(at, value, true);
  return 2;
}
