import { randomUUID } from 'node:crypto';

const OFFERED_FOR_MS = 60_000;
const MOST_NONCES = 100_000;

interface Challenge {
  readonly text: string;
  readonly sinceMs: number;
  readonly nonces: Set<string>;
}

function newChallenge(): Challenge {
  return { text: randomUUID(), sinceMs: performance.now(), nonces: new Set() };
}

/**
 * Lets each proof in once. A nonce is remembered for as long as its challenge is honoured, and an old or
 * full challenge is replaced. The one before it still counts, for the requests that are under way.
 */
export class Challenges {
  #present = newChallenge();
  #previous: Challenge | undefined;

  get present(): string {
    return this.#present.text;
  }

  redeem(text: string, nonce: string): 'fresh' | 'replayed' | 'expired' {
    const ageMs = performance.now() - this.#present.sinceMs;
    if (ageMs > OFFERED_FOR_MS || this.#present.nonces.size >= MOST_NONCES) {
      this.#previous = this.#present;
      this.#present = newChallenge();
    }
    const challenge = [this.#present, this.#previous].find((it) => it?.text === text);
    if (!challenge || performance.now() - challenge.sinceMs > 2 * OFFERED_FOR_MS) return 'expired';
    if (challenge.nonces.has(nonce)) return 'replayed';
    challenge.nonces.add(nonce);
    return 'fresh';
  }
}
