import { SieveError } from '@ticksieve/engine';
import type { Probe } from '@ticksieve/runtime';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Config, HttpSettings } from '../config';
import { advertised, isLoopback, urlOf } from './address';
import type { Member } from './member';

const USUAL_PORT = 9464;
const RECEIVE_TIMEOUT_MS = 10_000;
const CLOSE_GRACE_MS = 500;

export interface HttpOptions {
  readonly config: Config;
  /** Those that have started so far, in the order of their workers. */
  readonly members: () => readonly Member[];
  readonly log: Probe['log'];
}

export interface HttpServer {
  /** For people. */
  readonly url: string;
  /** For the group: every member's `httpAddress`. */
  readonly address: string;
  close(): Promise<void>;
}

type Listener = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

export async function startHttp(options: HttpOptions): Promise<HttpServer> {
  const { config, log } = options;
  const timeouts = {
    requestTimeout: RECEIVE_TIMEOUT_MS,
    connectionsCheckingInterval: RECEIVE_TIMEOUT_MS / 2,
  };
  const server = createServer(timeouts);
  await listen(server, config.http, log);
  const bound = server.address() as AddressInfo;
  const url = urlOf(bound);
  const address = advertised(config.http.advertise ?? url);
  const loopback = isLoopback(bound.address);

  // The routes bring in fetch and its memory, so they are loaded by the first request.
  let listener: Promise<Listener> | undefined;
  server.on('request', (request, response) => {
    listener ??= import('./routes').then((routes) => routes.listenerFor({ ...options, address, loopback }));
    listener
      .then((handle) => handle(request, response))
      .catch((error: unknown) => {
        log('error', 'an HTTP request failed', { error: String(error) });
        response.destroy();
      });
  });
  server.on('error', (error) => log('error', 'the HTTP server could not accept', { error: error.message }));

  log('info', 'serving HTTP', { url });
  if (!loopback && config.http.token === undefined) {
    log('info', 'http.token is not set, so only /healthz, /readyz and /metrics are served');
  }
  return { url, address, close: () => close(server) };
}

async function listen(server: Server, { host, port }: HttpSettings, log: Probe['log']): Promise<void> {
  try {
    await once(server.listen(port ?? USUAL_PORT, host), 'listening');
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== 'EADDRINUSE' || port !== undefined) {
      const remedy = 'Change http.host or http.port; port 0 takes any free one.';
      throw new SieveError('fatal', 'http_listen', `cannot serve HTTP: ${message}. ${remedy}`, {
        cause: error,
      });
    }
    log('info', 'the usual HTTP port is taken, so a free one is used; set http.port to choose', {
      port: USUAL_PORT,
    });
    await listen(server, { host, port: 0 }, log);
  }
}

async function close(server: Server): Promise<void> {
  const closed = once(server.close(), 'close');
  const timer = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS);
  await closed;
  clearTimeout(timer);
}
