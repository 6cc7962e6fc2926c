import { encodeText, viewOf } from './bytes';

/** Folds one 32-bit word into a hash. For a given word this is a bijection, so no earlier input is lost. */
export function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return product ^ (product >>> 15);
}

/** Spreads every bit of a hash over all the others. */
export function finish(hash: number): number {
  const product = Math.imul(mix(hash, 0), 0x85ebca6b);
  return product ^ (product >>> 13);
}

export function hashBytes(seed: number, view: DataView, at: number, length: number): number {
  let hash = seed ^ length;
  let done = 0;
  for (; done + 4 <= length; done += 4) hash = mix(hash, view.getInt32(at + done, true));
  for (; done < length; done++) hash = mix(hash, view.getUint8(at + done));
  return finish(hash);
}

/** Gives a hash for each seed. */
export function hashText(seeds: readonly number[], text: string): number[] {
  const view = viewOf(encodeText(text));
  return seeds.map((seed) => hashBytes(seed, view, 0, view.byteLength));
}

const HALF_HASH_STEP = 1 / 0x80000000;

/** Maps a hash onto 0 to `size` - 1, keeping its order, with no division. */
export function scale(hash: number, size: number): number {
  return ((hash >>> 1) * size * HALF_HASH_STEP) | 0;
}
