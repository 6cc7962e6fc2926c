import type { Config } from '../config';
import { reachableUrl } from './address';
import { Refused } from './refusal';

/** Marks a request from another instance, which is never passed on again. Its value is the sender's app. */
export const FORWARDED_HEADER = 'ticksieve-forwarded';

export interface PeerRequest {
  /** With its query. */
  readonly path: string;
  readonly timeoutMs: number;
  /** Makes it a POST. */
  readonly body?: ArrayBuffer;
  readonly headers?: Readonly<Record<string, string>>;
}

export interface PeerAnswer {
  readonly status: number;
  readonly text: string;
}

/** A request that was sent, or may have been, and got no answer. */
export class Unanswered extends Refused {}

/**
 * Asks another member of the group. `address` must come from the group's assignment, never from a
 * request, and redirects are not followed, so the token goes nowhere else.
 */
export async function askPeer(
  config: Config,
  address: string | undefined,
  request: PeerRequest,
): Promise<PeerAnswer> {
  const url = address && reachableUrl(address);
  if (!url) {
    const remedy = 'Set http.host, and if need be http.advertise, to an address that the others can reach.';
    throw new Refused(502, 'owner_unreachable', `The owner serves HTTP only on its own machine. ${remedy}`);
  }
  const { token } = config.http;
  try {
    const response = await fetch(url + request.path, {
      method: request.body ? 'POST' : 'GET',
      body: request.body,
      headers: {
        ...request.headers,
        [FORWARDED_HEADER]: config.app,
        ...(token !== undefined && { authorization: `Bearer ${token}` }),
      },
      redirect: 'error',
      signal: AbortSignal.timeout(request.timeoutMs),
    });
    const text = await response.text();
    // A proxy in between may report a failure in words of its own, after it has passed the request on.
    if (!response.headers.get('content-type')?.startsWith('application/json')) {
      throw new Error(`something else answered with status ${response.status}`);
    }
    if (response.status !== 401 && response.status !== 403) return { status: response.status, text };
  } catch (error) {
    const { message, code } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    const Failure = code === 'ECONNREFUSED' || code === 'ENOTFOUND' ? Refused : Unanswered;
    throw new Failure(502, 'owner_unreachable', `The owner at ${url} did not answer: ${message}`);
  }
  throw new Refused(
    502,
    'owner_refused',
    `The owner at ${url} refused. Give every instance the same http.token.`,
  );
}
