// Every route is described in schemas/openapi.yaml.
import { getRequestListener } from '@hono/node-server';
import { backOffMs } from '@ticksieve/runtime';
import { Hono, type Context, type Next } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { setTimeout as sleep } from 'node:timers/promises';
import { access } from './access';
import { unknownOutcome, VERDICT_TIMEOUT_MS } from './claims';
import { FeaturesListing } from './features-listing';
import { GroupView } from './group-view';
import { lookUpId, unknownSymbol } from './look-ups';
import type { Member } from './member';
import { Peers, Unanswered, type PeerRequest } from './peers';
import { MOST_BODY_BYTES, readPostedTick } from './posted-tick';
import { FORWARDED_HEADER, TRACE_HEADERS } from './proof';
import { refusalOf, Refused, valueOf } from './refusal';
import type { HttpOptions } from './server';
import { PAGE, PAGE_POLICY } from './status-page';

const READ_TIMEOUT_MS = 5_000;
const CLAIM_TIMEOUT_MS = VERDICT_TIMEOUT_MS + READ_TIMEOUT_MS;

/** Choosing a partitioner can take the group through several rebalances, each of which waits for a heartbeat. */
const OWNER_WAIT_MS = 10_000;
/** The pauses grow, or a few hundred waiting claims would starve the hand-over for which they wait. */
const FIRST_OWNER_PAUSE_MS = 250;

export interface RouteOptions extends HttpOptions {
  /** What this process has told the group. */
  readonly address: string;
  readonly loopback: boolean;
}

export function listenerFor(options: RouteOptions): ReturnType<typeof getRequestListener> {
  return getRequestListener(createRoutes(options).fetch, { overrideGlobalObjects: false });
}

export function createRoutes({ config, members, log, address, loopback }: RouteOptions): Hono {
  const peers = new Peers(config);
  const group = new GroupView(config, members, address, peers);
  const listing = new FeaturesListing(group, peers, config.engine.features.length);
  const app = new Hono();

  /** Answers from the symbol's owner: by `answer` where that is in this process, or else by passing the request on. */
  async function atOwner(
    context: Context,
    symbol: string,
    request: Omit<PeerRequest, 'path'>,
    answer: (member: Member) => Promise<object>,
  ): Promise<Response> {
    const owner = await group.find(symbol);
    if ('member' in owner) return context.json(await answer(owner.member));
    if (isForwarded(context))
      throw new Refused(503, 'not_owner', "The symbol's partition is moving. Try again.");
    const { pathname, search } = new URL(context.req.url);
    const { status, text } = await peers.ask(owner.address, { ...request, path: pathname + search });
    return context.body(text, status as 200, { 'content-type': 'application/json' });
  }

  app.use(async (context, next) => {
    context.header('cache-control', 'no-store');
    context.header('x-content-type-options', 'nosniff');
    const sender = context.req.header(FORWARDED_HEADER) ?? config.app;
    if (sender !== config.app)
      throw new Refused(503, 'not_owner', "The owner's address now belongs to another app.");
    await next();
    if (context.res.status === 503) context.header('retry-after', '1');
  });
  app.get('*', withinReadTimeout);

  app.get('/healthz', (context) => context.json({ alive: true }));
  app.get('/readyz', async (context) => {
    const reason = await group.whyNotReady();
    return reason ? context.json({ ready: false, reason }, 503) : context.json({ ready: true });
  });
  app.get('/metrics', async (context) =>
    context.body(await group.metrics(), 200, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }),
  );

  const tooLarge = (): never => {
    throw new Refused(413, 'too_large', `A tick may have at most ${MOST_BODY_BYTES} bytes.`);
  };
  // The limit comes first, since checking a proof reads the body.
  app.use(bodyLimit({ maxSize: MOST_BODY_BYTES, onError: tooLarge }));
  app.use(access(config.http, loopback, address));

  app.get('/', (context) => context.html(PAGE, 200, { 'content-security-policy': PAGE_POLICY }));
  app.get('/v1/status', async (context) => context.json(await group.status(!isForwarded(context))));

  app.get('/v1/features', async (context) =>
    context.json(await listing.page(context.req.query(), isForwarded(context))),
  );

  app.get('/v1/symbols/:symbol/features', (context) => {
    const { symbol } = context.req.param();
    return atOwner(context, symbol, { timeoutMs: READ_TIMEOUT_MS }, async (member) => {
      const report = valueOf(await member.describeSymbol(symbol));
      if (!report) throw unknownSymbol(symbol);
      return report;
    });
  });

  app.get('/v1/symbols/:symbol/ids/:id', (context) => {
    const { symbol, id } = context.req.param();
    const source = context.req.query('source') || undefined;
    const query = { symbol, source, id, usualSource: config.input.constants.source };
    return atOwner(context, symbol, { timeoutMs: READ_TIMEOUT_MS }, (member) => lookUpId(member, query));
  });

  app.post('/v1/ticks', async (context) => {
    const body = await context.req.arrayBuffer();
    const tick = await readPostedTick(body, config);
    const headers = traceHeaders(context);
    const claim = (): Promise<Response> =>
      atOwner(context, tick.symbol, { body, headers, timeoutMs: CLAIM_TIMEOUT_MS }, async (member) => {
        const { verdict, ...rest } = valueOf(await member.claim(tick, headers));
        const passed = verdict === 'accepted' || verdict === 'duplicate';
        return passed ? { verdict, ...rest } : { verdict: 'rejected', reason: verdict, ...rest };
      });
    return (isForwarded(context) ? claim() : onceOwned(claim)).catch((error: unknown) => {
      throw error instanceof Unanswered ? unknownOutcome(error.message) : error;
    });
  });

  app.notFound((context) => context.json({ error: 'not_found', message: 'There is no such route.' }, 404));
  app.onError((error, context) => {
    const { status, ...body } = refusalOf(error);
    if (status !== 500) return context.json(body, status);
    log('error', 'an HTTP request failed', { error: body.message });
    return context.json({ ...body, message: "The instance's log has the cause." }, status);
  });
  return app;
}

/** A partition has no owner for a moment in a hand-over, and while a new app chooses its partitioner. */
async function onceOwned(claim: () => Promise<Response>): Promise<Response> {
  const untilMs = Date.now() + OWNER_WAIT_MS;
  for (let refusals = 0; Date.now() < untilMs; refusals++) {
    try {
      const response = await claim();
      if (response.status !== 503 || !isOwnerless((await response.clone().json()) as object)) return response;
    } catch (error) {
      if (!isOwnerless(refusalOf(error))) throw error;
    }
    await sleep(backOffMs(refusals, Math.random(), FIRST_OWNER_PAUSE_MS));
  }
  return claim();
}

/** Nothing has been published when a claim is refused for one of these reasons. */
function isOwnerless({ error }: { readonly error?: string }): boolean {
  return error === 'not_ready' || error === 'not_owner';
}

async function withinReadTimeout(_: Context, next: Next): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    const refuse = (): void => reject(new Refused(503, 'not_ready', 'No answer came in time. Try again.'));
    timer = setTimeout(refuse, READ_TIMEOUT_MS);
  });
  await Promise.race([next(), late]).finally(() => clearTimeout(timer));
}

function isForwarded(context: Context): boolean {
  return context.req.header(FORWARDED_HEADER) !== undefined;
}

function traceHeaders({ req }: Context): Record<string, string> {
  return Object.fromEntries(
    Object.entries(req.header()).filter(([name]) => TRACE_HEADERS.some((traced) => traced === name)),
  );
}
