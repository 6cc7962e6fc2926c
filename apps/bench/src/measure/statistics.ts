/** Of an even number of values, the lower of the middle two. */
function median(values: readonly number[]): number {
  return Float64Array.from(values).sort()[Math.ceil(values.length / 2) - 1];
}

/** One record with the median of each number. Anything else is the first run's. */
function medians<T extends object>(runs: readonly T[]): T {
  const figures = Object.entries(runs[0]).map(([key, first]: [string, unknown]) => [
    key,
    typeof first === 'number' ? median(runs.map((run) => Number(run[key as keyof T]))) : first,
  ]);
  return Object.fromEntries(figures) as T;
}

/** Lets the sides take turns, so that a drift in the machine's speed falls on all of them. Gives each side's medians. */
export async function alternate<Side, Figures extends object>(
  rounds: number,
  sides: readonly Side[],
  run: (side: Side, lastRound: boolean) => Promise<Figures>,
): Promise<Figures[]> {
  const runs = sides.map((): Figures[] => []);
  for (let round = 1; round <= rounds; round++) {
    for (const [index, side] of sides.entries()) runs[index].push(await run(side, round === rounds));
  }
  return runs.map(medians);
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function hex(hash: number): string {
  return hash.toString(16).padStart(8, '0');
}
