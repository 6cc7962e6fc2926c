import { DEFAULT_LIMITS, TINY_LIMITS } from '../index';
import { audit, type Trial } from './audit';
import { Dice } from './dice';
import { nastySettings } from './nasty-settings';
import { nastyStream, type Habits } from './nasty-stream';
import { CRAMPED, TINY, type Build } from './rig';
import { holdsFor } from './shrink';

export const BUILDS = {
  'tiny limits': TINY,
  'a cuckoo filter': { ...TINY, filter: 'cuckoo' },
  'a budget that holds the filters': { ...TINY, budget: { dedupBytes: 60_000, windowBytes: 30_000 } },
  'a filter that always says maybe': { ...TINY, limits: { ...TINY_LIMITS, filterBitsPerId: 0 } },
  'colliding hashes': { ...TINY, limits: { ...TINY_LIMITS, hashMask: 0x30000003 } },
  'equal hashes and a cuckoo filter': { ...TINY, filter: 'cuckoo', limits: { ...TINY_LIMITS, hashMask: 0 } },
  'full-size pages': { limits: DEFAULT_LIMITS, budget: CRAMPED, filter: 'bloom' },
} satisfies Record<string, Build>;

/** TICKSIEVE_SOAK=20 runs twenty times the seeds. */
export function seeds(count: number, first: number): number[] {
  return Array.from({ length: count * Number(process.env.TICKSIEVE_SOAK ?? 1) }, (_, at) => first + at);
}

export function runTrial(
  seed: number,
  length: number,
  given: Partial<Trial>,
  habits?: Partial<Habits>,
): void {
  const dice = new Dice(seed);
  const unitUs = given.settings ? 1 : dice.pick([1, 1e6]);
  const trial = { seed, settings: nastySettings(dice, unitUs), build: TINY, ...given };
  const rows = nastyStream(dice, length, { unitUs, ...habits });
  const features = trial.settings.features.map(({ name }) => name).join(' ');
  holdsFor(rows, (some) => audit(some, trial), { seed, ...trial.settings, features });
}
