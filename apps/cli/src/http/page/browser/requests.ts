import type { Refusal } from '../../refusal';

const POLL_MS = 1000;
/** An instance waits 2 s for its peers before it answers without them. */
const TIMEOUT_MS = 4000;

/** The instance answered, but not with what was asked for. */
export class Declined extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function isNotFound(error: unknown): boolean {
  return error instanceof Declined && error.status === 404;
}

/** Rejects with a message that is fit to show. */
export async function get<Answer>(path: string, query: Record<string, string> = {}): Promise<Answer> {
  // The page's own address may carry a password, which fetch refuses.
  const url = new URL(path, location.origin + location.pathname);
  url.search = String(new URLSearchParams(query));
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const silent = (): never => {
    throw new Error(
      signal.aborted
        ? `The instance did not answer within ${TIMEOUT_MS / 1000} s.`
        : 'The instance cannot be reached.',
    );
  };
  const response = await fetch(url, { signal }).catch(silent);
  if (response.ok) return (await response.json().catch(silent)) as Answer;
  // A proxy in front of the instance does not answer in JSON.
  const refusal = (await response.json().catch(() => undefined)) as Refusal | undefined;
  throw new Declined(response.status, refusal?.message ?? `The answer had status ${response.status}.`);
}

export function symbolPath(symbol: string): string {
  return `v1/symbols/${encodeURIComponent(symbol)}`;
}

/** Runs `step` once a second, and never twice at once. */
export function poll(step: () => Promise<void>): void {
  const startedMs = performance.now();
  void step().finally(() => setTimeout(() => poll(step), startedMs + POLL_MS - performance.now()));
}
