import type { TrueCounts } from '@ticksieve/generator';
import { countsIn } from '../harness/cli-process';
import type { Counts } from './screen';

const TICKS_A_SECOND = 2000;

/** The options of `generate` for a stream that lasts about this long. */
export function streamOptions(seconds: number): string[] {
  return [
    '--symbols',
    '8',
    '--rate',
    `${TICKS_A_SECOND}`,
    '--ticks',
    `${seconds * TICKS_A_SECOND}`,
    '--json',
  ];
}

export function trueCounts(printed: string): Counts {
  const { read, accepted, duplicate, gaps } = JSON.parse(printed) as TrueCounts;
  return { read, accepted, duplicate, rejected: 0, gaps };
}

/** The verdicts in the summary that `run` or `replay` has printed. */
export function verdictCounts(summary: string): Counts {
  const { read, accepted, duplicate, skipped, rejected } = countsIn(summary);
  return { read, accepted, duplicate, skipped, rejected };
}
