import type { MiddlewareHandler } from 'hono';
import { auth as basicCredentials } from 'hono/utils/basic-auth';
import { createHash, timingSafeEqual } from 'node:crypto';
import type { HttpSettings } from '../config';
import { isLoopback } from './address';
import { Refused } from './refusal';

/** Digests have one length, so comparing them tells nothing about the token's. */
function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

/** Guards everything but the probes and metrics. */
export function access({ token, advertise }: HttpSettings, loopback: boolean): MiddlewareHandler {
  if (token !== undefined) return tokenCheck(digest(token));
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

function tokenCheck(expected: Buffer): MiddlewareHandler {
  return async (context, next) => {
    const { req } = context;
    // A browser attaches a remembered password to other sites' requests too, so one can only read.
    const reading = req.method === 'GET' || req.method === 'HEAD';
    const bearer = /^Bearer +(.+)$/i.exec(req.header('authorization') ?? '')?.[1];
    const offered = bearer ?? (reading ? basicCredentials(req.raw)?.password : undefined);
    if (offered === undefined || !timingSafeEqual(digest(offered), expected)) {
      context.header('www-authenticate', reading ? 'Basic realm="ticksieve", charset="UTF-8"' : 'Bearer');
      throw new Refused(401, 'unauthorized', 'Send http.token as "Authorization: Bearer TOKEN".');
    }
    await next();
  };
}
