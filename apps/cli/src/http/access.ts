import type { MiddlewareHandler } from 'hono';
import { auth as basicCredentials } from 'hono/utils/basic-auth';
import type { HttpSettings } from '../config';
import { isLoopback } from './address';
import { Challenges } from './challenges';
import { answerProof, NEW_CHALLENGE, PROOF_HEADER, requestProof, sameSecret } from './proof';
import { Refused } from './refusal';

/** Guards everything but the probes and metrics. `address` is what this process has told the group. */
export function access(
  { token, advertise }: HttpSettings,
  loopback: boolean,
  address: string,
): MiddlewareHandler {
  if (token !== undefined) {
    const [ofPeer, ofClient] = [proofCheck(token, address), tokenCheck(token)];
    return (context, next) => (context.req.header(PROOF_HEADER) ? ofPeer : ofClient)(context, next);
  }
  const ownName = advertise && new URL(advertise).hostname;
  return async ({ req }, next) => {
    if (req.method === 'POST')
      throw new Refused(403, 'token_not_set', 'Publishing is off until http.token is set.');
    if (!loopback) {
      throw new Refused(
        403,
        'token_not_set',
        'http.host is not loopback, so this is off until http.token is set.',
      );
    }
    // A web page can point a name of its own at 127.0.0.1, but its requests still carry that name.
    const { hostname } = new URL(req.url);
    if (!isLoopback(hostname) && hostname !== ownName) {
      throw new Refused(403, 'foreign_host', 'Use localhost or a loopback address, or set http.token.');
    }
    await next();
  };
}

function tokenCheck(token: string): MiddlewareHandler {
  return async (context, next) => {
    const { req } = context;
    // A browser attaches a remembered password to other sites' requests too, so one can only read.
    const reading = req.method === 'GET' || req.method === 'HEAD';
    const bearer = /^Bearer +(.+)$/i.exec(req.header('authorization') ?? '')?.[1];
    const offered = bearer ?? (reading ? basicCredentials(req.raw)?.password : undefined);
    if (offered === undefined || !sameSecret(offered, token)) {
      context.header('www-authenticate', reading ? 'Basic realm="ticksieve", charset="UTF-8"' : 'Bearer');
      const password = reading
        ? 'In a browser, the password is the token (http.token), with any user name. '
        : '';
      throw new Refused(
        401,
        'unauthorized',
        `${password}Programs send http.token as "Authorization: Bearer TOKEN".`,
      );
    }
    await next();
  };
}

/** Lets in a request that another instance has proven for this one, and proves the answer. */
function proofCheck(token: string, address: string): MiddlewareHandler {
  const challenges = new Challenges();
  return async (context, next) => {
    const { req } = context;
    const proof = req.header(PROOF_HEADER) ?? '';
    const [challenge, nonce = ''] = proof.split('.');
    const { pathname, search } = new URL(req.url);
    const { method, headers } = req.raw;
    const request = { address, method, path: pathname + search, headers, body: await req.arrayBuffer() };
    const genuine = sameSecret(proof, requestProof(token, challenge, nonce, request));
    const standing = genuine && challenges.redeem(challenge, nonce);
    if (standing === 'fresh') await next();
    else if (standing === 'expired') context.res = context.json(challenges.present, NEW_CHALLENGE);
    else throw new Refused(401, 'unauthorized', 'The proof is not for this request, or has been used.');
    const text = await context.res.clone().text();
    context.header(PROOF_HEADER, answerProof(token, proof, context.res.status, text));
  };
}
