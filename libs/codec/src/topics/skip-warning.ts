import { RECORDS_TO_BLAME_A_SETTING, type MappingWatch } from '../mapping/mapping-watch';

/** A feed may well open with a few heartbeats, so fewer records get this long to be followed by a tick. */
export const PATIENCE_MS = 5000;

/** Warns while a topic has given skipped records and no tick, and again each time that their number has grown tenfold. */
export class SkipWarning {
  #warnAt = RECORDS_TO_BLAME_A_SETTING;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    readonly topic: string,
    readonly watch: MappingWatch,
    readonly warn: (message: string) => void,
  ) {}

  /** Call it after each batch. */
  check(): void {
    const { count } = this.watch.skipped;
    if (count === 0 || this.watch.credit > 0) return;
    if (count < this.#warnAt) {
      if (count < RECORDS_TO_BLAME_A_SETTING)
        this.#timer ??= setTimeout(() => this.#speak(), PATIENCE_MS).unref();
      return;
    }
    clearTimeout(this.#timer);
    this.#warnAt = 10 * count;
    this.#speak();
  }

  #speak(): void {
    const { skipped, credit } = this.watch;
    if (credit > 0) return;
    this.warn(
      `The topic ${this.topic} has given no tick. Every record so far was skipped (${skipped.count}), because ${skipped.causes}.`,
    );
  }
}
