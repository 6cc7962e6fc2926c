import { SieveError } from '@ticksieve/engine';
import type { Host } from '@ticksieve/runtime';
import type { Chance } from './chance';
import type { Timeline } from './timeline';

export const OPERATIONS = [
  'produce',
  'offsets',
  'end',
  'fence',
  'lookup',
  'join',
  'sync',
  'write',
  'other',
] as const;
export type Operation = (typeof OPERATIONS)[number];

/** Something that befalls a process just as it starts an operation. */
export interface Trap {
  readonly operation: Operation;
  spring(): 'lose-request' | 'lose-answer' | 'delay' | undefined;
}

const LONG_DELAY_MS = 1_500;

/** One life of an instance. A frozen one runs nothing until it thaws, and a dead one never again. */
export class Process implements Host {
  dead = false;
  trap: Trap | undefined;
  /** Until this time, nothing that it sends arrives. */
  cutOffUntilMs = 0;
  readonly #timeline: Timeline;
  readonly #chance: Chance;
  #frozenUntilMs = 0;

  constructor(timeline: Timeline, chance: Chance) {
    this.#timeline = timeline;
    this.#chance = chance;
  }

  nowMs(): number {
    return this.#timeline.nowMs;
  }

  random(): number {
    return this.#chance.next();
  }

  after(delayMs: number, callback: () => void): () => void {
    const run = (): void => {
      if (this.dead) return;
      const frozenMs = this.#frozenUntilMs - this.nowMs();
      if (frozenMs > 0) cancel = this.#timeline.after(frozenMs + this.random(), run);
      else callback();
    };
    let cancel = this.#timeline.after(delayMs + 0.01, run);
    return () => cancel();
  }

  defer(callback: () => void): void {
    this.after(this.random() / 2, callback);
  }

  get frozen(): boolean {
    return this.nowMs() < this.#frozenUntilMs;
  }

  freeze(forMs: number): void {
    this.#frozenUntilMs = this.nowMs() + forMs;
  }

  latencyMs(): number {
    return this.#chance.odds(0.01) ? 60 * this.random() : 0.2 + 2 * this.random();
  }

  /** A round trip. The far side acts on a request even if its sender has died since. */
  request<T>(operation: Operation, serve: (answer: (value: T | SieveError) => void) => void): Promise<T> {
    const mishap = this.#spring(operation);
    return new Promise((resolve, reject) => {
      const answer = (value: T | SieveError): void => {
        const outcome = mishap === 'lose-answer' ? unreachable() : value;
        this.after(this.latencyMs(), () =>
          outcome instanceof SieveError ? reject(outcome) : resolve(outcome),
        );
      };
      if (mishap === 'lose-request' || this.nowMs() < this.cutOffUntilMs) {
        this.after(100, () => reject(unreachable()));
        return;
      }
      const delayMs = mishap === 'delay' ? LONG_DELAY_MS * this.random() : this.latencyMs();
      this.#timeline.after(delayMs, () => serve(answer));
      // The sender may give up on a slow request, which still arrives afterwards.
      if (mishap === 'delay' && this.#chance.odds(0.5)) this.after(delayMs / 4, () => reject(unreachable()));
    });
  }

  ask<T>(operation: Operation, serve: () => T | SieveError): Promise<T> {
    return this.request(operation, (answer) => answer(serve()));
  }

  /** Local work that takes a moment, and happens only if the process lives to see it. */
  perform<T>(operation: Operation, work: () => T): Promise<T> {
    this.#spring(operation);
    return new Promise<void>((resolve) => this.after(this.latencyMs() / 4, resolve)).then(work);
  }

  #spring(operation: Operation): ReturnType<Trap['spring']> {
    const { trap } = this;
    if (trap?.operation !== operation) return undefined;
    this.trap = undefined;
    return trap.spring();
  }
}

export function unreachable(): SieveError {
  return new SieveError('retry', 'unreachable', 'The simulated broker did not answer.');
}
