/*
 * A stored number is narrow, and takes four bytes, where a count of its units gives it back bit for bit. Otherwise it
 * is wide: a double. The units are part of the stored format.
 */
export const Units = { Whole: 1, Price: 10_000 } as const;

/** No narrow number has this count. */
export const WIDE: number = -(2 ** 31) | 0;

/** Returns a number's count of units, or `WIDE`. It comes from a column, so that no double is boxed. */
export function narrowed(column: Float64Array, index: number, units: number): number {
  const count = Math.round(column[index] * units) | 0;
  return Object.is(count / units, column[index]) ? count : WIDE;
}
