import { SieveError } from '@ticksieve/engine';

/** An answer other than the one asked for. Plain data, so that a worker can send it. */
export interface Refusal {
  readonly status: 400 | 401 | 403 | 404 | 413 | 429 | 500 | 502 | 503 | 504;
  readonly error: string;
  readonly message: string;
}

export type Outcome<T> = { readonly value: T } | { readonly refusal: Refusal };

export class Refused extends Error {
  readonly refusal: Refusal;

  constructor(status: Refusal['status'], error: string, message: string) {
    super(message);
    this.refusal = { status, error, message };
  }
}

export function refusalOf(error: unknown): Refusal {
  if (error instanceof Refused) return error.refusal;
  if (!(error instanceof SieveError)) return { status: 500, error: 'internal', message: String(error) };
  return { status: error.code === 'too_many_claims' ? 429 : 503, error: error.code, message: error.message };
}

export async function outcomeOf<T>(work: () => Promise<T>): Promise<Outcome<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    return { refusal: refusalOf(error) };
  }
}

export function valueOf<T>(outcome: Outcome<T>): T {
  if ('value' in outcome) return outcome.value;
  const { status, error, message } = outcome.refusal;
  throw new Refused(status, error, message);
}
