import type { Fields, LogLevel } from '@ticksieve/runtime';
import pino from 'pino';

export type LogThreshold = LogLevel | 'silent';

const QUIET_MS = 60_000;
/** Beyond this many different troubles in a minute, the rest are counted together. */
const MOST_TROUBLES = 200;

/** Lines with one message are repeats of each other if they agree in the first of these fields that they have. */
const CAUSE_FIELDS = ['code', 'alert', 'reason', 'settings', 'partitions', 'error', 'detail'];

interface Trouble {
  level: LogLevel;
  message: string;
  fields?: Fields;
  repeats: number;
  /** The sum of the `count` fields of the repeats. */
  count: number;
  readonly timer: NodeJS.Timeout;
}

/**
 * Writes JSON lines. A warning or error is written once, and then once a minute with the number of its repeats.
 * Each line is written before the call returns, so that none can follow the reason for a fatal stop.
 */
export class Logger {
  readonly #pino: pino.Logger;
  readonly #troubles = new Map<string, Trouble>();

  constructor(
    level: LogThreshold,
    destination: pino.DestinationStream = pino.destination({ dest: 2, sync: true }),
  ) {
    this.#pino = pino(
      { level, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (name) => ({ level: name }) } },
      destination,
    );
  }

  readonly log = (level: LogLevel, message: string, fields?: Fields): void =>
    this.write(level, message, fields);

  /** `context` is asked for further fields only when the line is written at once. */
  write(level: LogLevel, message: string, fields?: Fields, context?: () => Fields): void {
    if (!this.#pino.isLevelEnabled(level)) return;
    if ((level === 'warn' || level === 'error') && this.#isRepeat(level, message, fields)) return;
    this.#pino[level]({ ...fields, ...context?.() }, message);
  }

  /** Writes the counts that are still held back, and nothing after them. */
  close(): void {
    for (const [key, trouble] of this.#troubles) {
      this.#report(trouble);
      this.#forget(key, trouble);
    }
    this.#pino.level = 'silent';
  }

  #isRepeat(level: LogLevel, message: string, fields?: Fields): boolean {
    const cause = CAUSE_FIELDS.map((name) => fields?.[name]).find((value) => value !== undefined);
    let key = `${level} ${message} ${cause}`;
    if (this.#troubles.size >= MOST_TROUBLES && !this.#troubles.has(key)) key = level;
    const known = this.#troubles.get(key);
    if (known) {
      const count = known.count + Number(fields?.count ?? 0);
      Object.assign(known, { message, fields, repeats: known.repeats + 1, count });
      return true;
    }
    const timer = setInterval(() => {
      if (trouble.repeats === 0) this.#forget(key, trouble);
      else this.#report(trouble);
    }, QUIET_MS).unref();
    const trouble: Trouble = { level, message, fields, repeats: 0, count: 0, timer };
    this.#troubles.set(key, trouble);
    return false;
  }

  #report(trouble: Trouble): void {
    const { level, message, fields, repeats, count } = trouble;
    if (repeats > 0) this.#pino[level]({ ...fields, ...(count > 0 && { count }), repeats }, message);
    trouble.repeats = trouble.count = 0;
  }

  #forget(key: string, trouble: Trouble): void {
    clearInterval(trouble.timer);
    this.#troubles.delete(key);
  }
}
