import { SieveError } from '@ticksieve/engine';

export interface StreamOptions {
  readonly seed: number;
  /** Records in all, duplicates included. */
  readonly ticks: number;
  readonly symbols: number;
  /** The k-th symbol is chosen in proportion to k to the minus this. 0 makes them equally busy. */
  readonly zipfExponent: number;
  /** Distinct ticks in a second of event time, over all symbols. */
  readonly ticksPerSecond: number;
  /** The earliest event time. By default a fixed day in the past, so that a seed names one stream. */
  readonly startUs: number;
  readonly duplicateShare: number;
  /** Copies are of the last second's ticks, or of any so far. An old copy carries no `seq`. */
  readonly duplicatesFrom: 'recent' | 'history';
  /** The share of ticks that are held back, each by up to `maxDelayUs` of event time. */
  readonly disorderShare: number;
  readonly maxDelayUs: number;
  /** The share of ticks that follow a lost run of one to three sequence numbers. */
  readonly gapShare: number;
  /** 12 rising digits, or 32 random hexadecimal characters. */
  readonly ids: 'rising' | 'random';
  readonly quoteShare: number;
  /** Cancels and corrections, in equal parts. */
  readonly amendmentShare: number;
  /** How many different parties trade. 0 leaves the field out. */
  readonly parties: number;
  /** Times, ids and sequence numbers fall. Such a stream has no gaps to report. */
  readonly newestFirst: boolean;
}

export const DEFAULT_STREAM: StreamOptions = {
  seed: 1,
  ticks: 100_000,
  symbols: 100,
  zipfExponent: 1,
  ticksPerSecond: 50_000,
  startUs: Date.UTC(2025, 0, 6, 14, 30) * 1000,
  duplicateShare: 0.1,
  duplicatesFrom: 'recent',
  disorderShare: 0.05,
  maxDelayUs: 200_000,
  gapShare: 0.01,
  ids: 'rising',
  quoteShare: 0,
  amendmentShare: 0,
  parties: 0,
  newestFirst: false,
};

type Range = readonly [least: number, most: number, whole?: 'whole'];

const RANGES = {
  seed: [0, 2 ** 32 - 1, 'whole'],
  ticks: [0, 2e9, 'whole'],
  symbols: [1, 1e7, 'whole'],
  zipfExponent: [0, 10],
  ticksPerSecond: [0.001, 1e9],
  startUs: [0, Number.MAX_SAFE_INTEGER, 'whole'],
  duplicateShare: [0, 0.99],
  disorderShare: [0, 1],
  maxDelayUs: [0, Number.MAX_SAFE_INTEGER],
  gapShare: [0, 1],
  quoteShare: [0, 1],
  amendmentShare: [0, 0.5],
  parties: [0, 1e7, 'whole'],
} as const satisfies Partial<Record<keyof StreamOptions, Range>>;

/** Fills in the defaults and refuses what is out of range. */
export function completeOptions(given: Partial<StreamOptions>): StreamOptions {
  const stated = Object.entries(given).filter(([, value]) => value !== undefined);
  const options: StreamOptions = { ...DEFAULT_STREAM, ...Object.fromEntries(stated) };
  for (const name of Object.keys(RANGES) as (keyof typeof RANGES)[]) {
    checkRange(name, options[name], RANGES[name]);
  }
  checkRange('quoteShare + amendmentShare', options.quoteShare + options.amendmentShare, [0, 1]);
  if (given.startUs !== undefined) return options;

  const latestStartUs = Date.now() * 1000 - Math.ceil((options.ticks / options.ticksPerSecond) * 1e6);
  if (latestStartUs < 0)
    throw refusal('The stream would start before 1970. Raise the rate or ask for fewer ticks.');
  return { ...options, startUs: Math.min(options.startUs, latestStartUs) };
}

function checkRange(name: string, value: number, [least, most, whole]: Range): void {
  if (value >= least && value <= most && (!whole || Number.isInteger(value))) return;
  throw refusal(`${name} must be a ${whole ? 'whole ' : ''}number from ${least} to ${most}, not ${value}.`);
}

function refusal(message: string): SieveError {
  return new SieveError('usage', 'stream_options', message);
}
