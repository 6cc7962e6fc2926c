import { randomUUID } from 'node:crypto';
import type { Config } from '../config';
import { reachableUrl, urlIn } from './address';
import {
  answerProof,
  FORWARDED_HEADER,
  NEW_CHALLENGE,
  PROOF_HEADER,
  requestProof,
  sameSecret,
} from './proof';
import { Refused } from './refusal';

/** Past this many addresses, all challenges are forgotten and asked for again. */
const MOST_PEERS = 1_000;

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

type Message = Omit<PeerRequest, 'timeoutMs'>;

/** A request that was sent, or may have been, and got no answer. */
export class Unanswered extends Refused {}

/**
 * Asks the other members of the group. Anyone who can join the group can name an address, so with a token
 * set, an address is told nothing and is not believed until it has proven that it holds the token too.
 */
export class Peers {
  readonly #config: Config;
  /** By address. */
  readonly #challenges = new Map<string, string>();

  constructor(config: Config) {
    this.#config = config;
  }

  /** `address` must come from the group's assignment, never from a request. */
  async ask(address: string | undefined, request: PeerRequest): Promise<PeerAnswer> {
    if (!address || !reachableUrl(address)) {
      const remedy = 'Set http.host, and if need be http.advertise, to an address that the others can reach.';
      throw new Refused(502, 'owner_unreachable', `The owner serves HTTP only on its own machine. ${remedy}`);
    }
    const signal = AbortSignal.timeout(request.timeoutMs);
    if (this.#config.http.token !== undefined && !this.#challenges.has(address))
      await this.#greet(address, signal);
    let answer = await this.#send(address, request, signal);
    if (answer.status === NEW_CHALLENGE) answer = await this.#send(address, request, signal);
    if (answer.status !== NEW_CHALLENGE) return answer;
    throw new Refused(502, 'owner_unreachable', `Several instances answer at ${urlIn(address)}.`);
  }

  /** Gets a challenge. The client's request has not left yet, so any failure is safe to retry. */
  async #greet(address: string, signal: AbortSignal): Promise<void> {
    try {
      await this.#send(address, { path: '/v1/status' }, signal);
    } catch (error) {
      throw error instanceof Unanswered ? new Refused(502, error.refusal.error, error.message) : error;
    }
  }

  async #send(
    address: string,
    { path, body, ...message }: Message,
    signal: AbortSignal,
  ): Promise<PeerAnswer> {
    const { app, http } = this.#config;
    const url = urlIn(address);
    const method = body ? 'POST' : 'GET';
    const headers = new Headers({ ...message.headers, [FORWARDED_HEADER]: app });
    const challenge = this.#challenges.get(address) ?? '';
    const proof =
      http.token &&
      requestProof(http.token, challenge, randomUUID(), { address, method, path, headers, body });
    if (proof) headers.set(PROOF_HEADER, proof);

    const { status, text, offered } = await exchange(url, path, { method, body, headers, signal });
    const unproven =
      http.token && proof && !sameSecret(offered, answerProof(http.token, proof, status, text));
    if (unproven) this.#challenges.delete(address);
    if (status === 401 || status === 403) {
      const remedy = 'Give every instance the same http.token, and upgrade any that still runs 0.1.0.';
      throw new Refused(502, 'owner_refused', `The owner at ${url} refused. ${remedy}`);
    }
    if (unproven && status === 503 && !body)
      throw new Refused(503, 'not_owner', `No instance of this app is ready at ${url}. Try again.`);
    if (unproven)
      throw new Unanswered(502, 'owner_unproven', `The answer from ${url} does not prove http.token.`);
    if (proof && status === NEW_CHALLENGE) {
      if (this.#challenges.size >= MOST_PEERS) this.#challenges.clear();
      this.#challenges.set(address, JSON.parse(text) as string);
    }
    return { status, text };
  }
}

async function exchange(
  url: string,
  path: string,
  init: RequestInit,
): Promise<PeerAnswer & { offered: string }> {
  try {
    const response = await fetch(url + path, { ...init, redirect: 'error' });
    const { status, headers } = response;
    const text = await response.text();
    // A proxy in between may report a failure in words of its own, after it has passed the request on.
    if (!headers.get('content-type')?.startsWith('application/json'))
      throw new Error(`something else answered with status ${status}`);
    return { status, text, offered: headers.get(PROOF_HEADER) ?? '' };
  } catch (error) {
    const { message, code } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    const Failure = code === 'ECONNREFUSED' || code === 'ENOTFOUND' ? Refused : Unanswered;
    throw new Failure(502, 'owner_unreachable', `The owner at ${url} did not answer: ${message}`);
  }
}
