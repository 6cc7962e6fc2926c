/** Draws are 30-bit, so that they stay small integers and pass between functions without allocation. */
export const DRAW_RANGE = 2 ** 30;

/** A bijection of 32-bit integers in which every input bit moves every output bit. */
export function scramble(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return bits ^ (bits >>> 15);
}

/** The random number at a position of the sequence that `key` names. Any position can be drawn again. */
export function draw(key: number, position: number): number {
  return scramble(Math.imul(position, 0x9e3779b1) ^ key) >>> 2;
}

/** One independent sequence for each purpose. */
export function keysFor<Purpose extends string>(
  seed: number,
  ...purposes: Purpose[]
): Record<Purpose, number> {
  const keyOf = (purpose: string): number =>
    [...purpose].reduce((key, letter) => scramble(key + letter.charCodeAt(0)), scramble(seed));
  return Object.fromEntries(purposes.map((purpose) => [purpose, keyOf(purpose)])) as Record<Purpose, number>;
}

/** The draws below the result make up `share` of all. */
export function threshold(share: number): number {
  return Math.round(share * DRAW_RANGE);
}
