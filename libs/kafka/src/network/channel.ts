import type { Socket } from 'node:net';
import { SieveError } from '@ticksieve/engine';
import { API_KEYS, type ApiVersions, shakeHands } from '../kafkajs';
import { frameRequest, type Request } from '../protocol/request';
import type { LogSettings } from '../settings';
import { FrameSplitter } from './frames';
import { unlessAborted } from './retry';
import { connectionError, openSocket, saslOptions } from './security';

const CONNECT_TIMEOUT_MS = 10_000;
/**
 * A connection is replaced after this share of its SASL session, because a broker drops one that sends a request
 * after the session has expired.
 */
const USABLE_SHARE_OF_SESSION = 0.8;

/** All sockets of a thread read into this, and each read is consumed before the next. */
const READ_BUFFER = Buffer.allocUnsafeSlow(256 << 10);

export type ChannelSettings = Pick<LogSettings, 'ssl' | 'sasl'> &
  Required<Pick<LogSettings, 'clientId' | 'requestTimeoutMs'>>;

interface Pending {
  readonly correlationId: number;
  readonly request: Request<unknown>;
  readonly timer: NodeJS.Timeout;
  resolve(response: unknown): void;
  reject(error: unknown): void;
}

/**
 * One connection to one broker. kafkajs opens and authenticates it. After that, requests are written and
 * responses framed here, since kafkajs would copy each several times. Any failure ends the channel for good.
 */
export class Channel {
  readonly #address: string;
  readonly #settings: ChannelSettings;
  readonly #ended = new AbortController();
  readonly #opened: Promise<ApiVersions>;
  /** The unanswered requests in the order in which they were sent, which is also the order of the answers. */
  readonly #pending: Pending[] = [];
  #socket: Socket | undefined;
  #receive: (length: number) => void = () => undefined;
  #opening = true;
  #correlationId = 0;
  #usableUntilMs = Infinity;
  #calls = 0;

  constructor(address: string, settings: ChannelSettings) {
    this.#address = address;
    this.#settings = settings;
    const timer = this.#failAfter(Math.min(CONNECT_TIMEOUT_MS, settings.requestTimeoutMs));
    this.#opened = unlessAborted(this.#open(), this.#ended.signal)
      .catch((error: unknown) => {
        this.close(error);
        throw this.#ended.signal.reason;
      })
      .finally(() => clearTimeout(timer));
  }

  get usable(): boolean {
    return !this.#ended.signal.aborted && performance.now() < this.#usableUntilMs;
  }

  get idle(): boolean {
    return this.#calls === 0;
  }

  /** Nothing is written once the signal has aborted. */
  async send<T>(request: Request<T>, signal?: AbortSignal): Promise<T> {
    this.#calls++;
    try {
      this.#checkSupported(request, await this.#opened);
      signal?.throwIfAborted();
      this.#ended.signal.throwIfAborted();
      return await new Promise<T>((resolve, reject) => {
        const correlationId = (this.#correlationId = (this.#correlationId + 1) | 0);
        const timer = this.#failAfter(request.timeoutMs ?? this.#settings.requestTimeoutMs);
        this.#pending.push({ correlationId, request, timer, resolve, reject });
        this.#write([frameRequest(request, correlationId, this.#settings.clientId), ...request.body]);
      });
    } finally {
      this.#calls--;
    }
  }

  close(cause: unknown): void {
    if (this.#ended.signal.aborted) return;
    this.#ended.abort(connectionError(this.#address, cause, this.#opening));
    this.#socket?.destroy();
    for (const { timer, reject } of this.#pending.splice(0)) {
      clearTimeout(timer);
      reject(this.#ended.signal.reason);
    }
  }

  async #open(): Promise<ApiVersions> {
    const colon = this.#address.lastIndexOf(':');
    const host = this.#address.slice(0, colon).replace(/^\[(.*)\]$/, '$1');
    const port = Number(this.#address.slice(colon + 1));
    const sasl = await saslOptions(this.#settings.sasl);
    const startedMs = performance.now();
    const handshake = shakeHands({
      host,
      port,
      sasl,
      clientId: this.#settings.clientId,
      connectionTimeout: CONNECT_TIMEOUT_MS,
      socketFactory: ({ onConnect }) => this.#connect(host, port, onConnect),
    });
    this.#receive = (length) => handshake.receive(Buffer.from(READ_BUFFER.subarray(0, length)));
    const { versions, sessionLifetimeMs } = await handshake.done;
    if (sessionLifetimeMs > 0) this.#usableUntilMs = startedMs + sessionLifetimeMs * USABLE_SHARE_OF_SESSION;
    const frames = new FrameSplitter((frame) => this.#answer(frame));
    this.#receive = (length) => frames.push(READ_BUFFER, length);
    this.#opening = false;
    return versions;
  }

  #connect(host: string, port: number, onConnect: () => void): Socket {
    const callback = (length: number): boolean => {
      try {
        if (!this.#ended.signal.aborted) this.#receive(length);
      } catch (error) {
        this.close(error);
      }
      return true;
    };
    try {
      this.#ended.signal.throwIfAborted();
      const socket = openSocket(host, port, this.#settings.ssl, { buffer: READ_BUFFER, callback }, onConnect);
      this.#socket = socket;
      // kafkajs holds a timer until it connects or sees an error.
      socket.once('close', () => socket.emit('error', new Error('closed by the broker')));
      return socket.on('error', (error) => this.close(error));
    } catch (error) {
      // kafkajs would hide the code that tells of an unreadable certificate.
      this.close(error);
      throw error;
    }
  }

  #checkSupported({ api, version }: Request<unknown>, versions: ApiVersions): void {
    const range = versions[API_KEYS[api]];
    if (range && range.minVersion <= version && version <= range.maxVersion) return;
    const message = `The broker at ${this.#address} lacks version ${version} of ${api}. Use Kafka 3 or 4.`;
    throw new SieveError('fatal', 'kafka_unsupported', message);
  }

  #write(parts: readonly Uint8Array[]): void {
    this.#socket?.cork();
    for (const part of parts) this.#socket?.write(part);
    this.#socket?.uncork();
  }

  #answer(frame: Buffer): void {
    const pending = this.#pending.at(0);
    if (pending?.correlationId !== frame.readInt32BE()) throw new Error('it answered another request');
    const response = pending.request.decode(frame.subarray(4));
    this.#pending.shift();
    clearTimeout(pending.timer);
    pending.resolve(response);
  }

  #failAfter(timeoutMs: number): NodeJS.Timeout {
    return setTimeout(() => this.close(new Error(`no answer in ${timeoutMs} ms`)), timeoutMs);
  }
}
