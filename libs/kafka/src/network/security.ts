import { connect, isIP, type OnReadOpts, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { SieveError } from '@ticksieve/engine';
import { PassingError } from '../errors';
import { Encoder } from '../kafkajs';
import type { LogSettings, SaslSettings } from '../settings';

const KEEP_ALIVE_MS = 30_000;
const TLS_REFUSAL = /CERT|SELF_SIGNED|UNABLE_TO_|^ERR_(SSL|OSSL)_/;
const SASL_REFUSAL = /^(KafkaJSSASLAuthenticationError|KafkaJSProtocolError)$/;
/** kafkajs reports a connection that broke during SASL as a failed authentication. */
const BROKEN_CONNECTION = /Connection error|Closed connection|Not connected/;

export function openSocket(
  host: string,
  port: number,
  ssl: LogSettings['ssl'],
  onread: OnReadOpts,
  onConnect: () => void,
): Socket {
  const named = isIP(host) ? {} : { servername: host };
  const target = { host, port, onread };
  const socket = ssl
    ? connectTls({ ...target, ...named, ...(ssl === true ? {} : ssl) }, onConnect)
    : connect(target, onConnect);
  return socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
}

/** A broker refuses a token with a challenge instead of an error, which kafkajs's own provider takes for success. */
function bearerProvider(token: string, extensions: Readonly<Record<string, string>> = {}): object {
  const pairs = Object.entries({ auth: `Bearer ${token}`, ...extensions });
  const message = `n,,\x01${pairs.map(([name, value]) => `${name}=${value}\x01`).join('')}\x01`;
  const request = { encode: () => new Encoder().writeBytes(message).buffer };
  const response = {
    decode: (challenge: Buffer) => challenge.toString('utf8', 4),
    parse: (challenge: string): void => {
      if (challenge) throw Object.assign(new Error(challenge), { name: 'KafkaJSSASLAuthenticationError' });
    },
  };
  return ({ saslAuthenticate }: { saslAuthenticate(exchange: object): Promise<void> }) => ({
    authenticate: () => saslAuthenticate({ request, response }),
  });
}

/** A new object for each connection, since kafkajs writes to it. */
export async function saslOptions(sasl: SaslSettings | undefined): Promise<object | undefined> {
  if (sasl?.mechanism !== 'oauthbearer') return sasl && { ...sasl };
  return {
    mechanism: sasl.mechanism,
    authenticationProvider: bearerProvider(await sasl.token(), sasl.extensions),
  };
}

/** Makes refused credentials and certificates fatal. Any other connection failure may be retried. */
export function connectionError(address: string, cause: unknown, opening: boolean): SieveError {
  if (cause instanceof SieveError) return cause;
  const { name, message, code = '' } = cause as NodeJS.ErrnoException;
  const detail = message.trim() || code;
  if (opening && TLS_REFUSAL.test(code)) {
    return new SieveError('fatal', 'kafka_tls', `TLS with ${address} failed (${detail}). Check kafka.ssl.`, {
      cause,
    });
  }
  if (SASL_REFUSAL.test(name) && !BROKEN_CONNECTION.test(message)) {
    return new SieveError(
      'fatal',
      'kafka_authentication',
      `${address} refused to authenticate this client (${detail}). Check kafka.sasl.`,
    );
  }
  return new PassingError(`The connection to Kafka at ${address} failed (${detail}).`, undefined, { cause });
}
