/** Of an even number of values, the lower of the middle two. */
export function median(values: readonly number[]): number {
  return Float64Array.from(values).sort()[Math.ceil(values.length / 2) - 1];
}

/** One record with the median of each figure. */
export function medians<T extends Record<keyof T, number>>(runs: readonly T[]): T {
  const keys = Object.keys(runs[0]) as (keyof T)[];
  return Object.fromEntries(keys.map((key) => [key, median(runs.map((run) => run[key]))])) as T;
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function hex(hash: number): string {
  return hash.toString(16).padStart(8, '0');
}
