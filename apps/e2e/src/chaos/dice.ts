import { createHash } from 'node:crypto';

/** Seeded choices. The seed fixes the stream and the draws; where they land also depends on real timing. */
export class Dice {
  #draws = 0;

  constructor(readonly seed: number) {}

  /** From `least` up to, but not including, `most`. */
  between(least: number, most: number): number {
    const digest = createHash('sha256').update(`${this.seed} ${this.#draws++}`).digest();
    return least + Math.floor((digest.readUInt32BE() / 2 ** 32) * (most - least));
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length)];
  }
}
