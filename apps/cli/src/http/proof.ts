// Instances show each other that they hold `http.token` by keyed hashes, and never send it.
//
//   request:  ticksieve-proof: CHALLENGE.NONCE.HASH   over the receiver's address and all that the request says
//   answer:   ticksieve-proof: HASH                   over the request's proof, the status and the body
//
// The receiver chooses the challenge, so a proof is void at any other process, and no clocks have to agree.
import { createHash, createHmac, timingSafeEqual } from 'node:crypto';

export const PROOF_HEADER = 'ticksieve-proof';
/** Marks a request from another instance, which is never passed on again. Its value is the sender's app. */
export const FORWARDED_HEADER = 'ticksieve-forwarded';
/** The only headers of a client that are passed on. Its credentials are not among them. */
export const TRACE_HEADERS = ['traceparent', 'tracestate'] as const;
/** The status that refuses a proof's challenge. The body is the present challenge, as a JSON string. */
export const NEW_CHALLENGE = 428;

export interface ProvenRequest {
  /** The receiver's, as it was given to the group. */
  readonly address: string;
  readonly method: string;
  /** With its query. */
  readonly path: string;
  readonly headers: Headers;
  readonly body?: ArrayBuffer;
}

function keyedHash(token: string, parts: readonly unknown[]): string {
  return createHmac('sha256', token).update(JSON.stringify(parts)).digest('base64url');
}

export function requestProof(
  token: string,
  challenge: string,
  nonce: string,
  request: ProvenRequest,
): string {
  const { address, method, path, headers, body = new ArrayBuffer(0) } = request;
  const values = [FORWARDED_HEADER, ...TRACE_HEADERS].map((name) => headers.get(name));
  const content = Buffer.from(body).toString('base64');
  const parts = ['request/1', challenge, nonce, address, method, path, values, content];
  return `${challenge}.${nonce}.${keyedHash(token, parts)}`;
}

export function answerProof(token: string, proof: string, status: number, text: string): string {
  return keyedHash(token, ['answer/1', proof, status, text]);
}

/** Digests have one length, so comparing them tells nothing about the secret's. */
export function sameSecret(offered: string, expected: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(offered), digest(expected));
}
