/** Every use of kafkajs's internals, typed. They hold for the pinned version only. */
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';

const load = createRequire(import.meta.url);

export interface Encoder {
  readonly buffer: Buffer;
  writeInt8(value: number): this;
  writeInt16(value: number): this;
  writeInt32(value: number): this;
  writeInt64(value: number): this;
  writeUVarInt(value: number): this;
  writeString(value: string | null): this;
  writeUVarIntString(value: string | null): this;
  writeBytes(value: Buffer | string): this;
  writeBuffer(value: Buffer): this;
}

/** Bytes that it returns are views of its input. */
export interface Decoder {
  readInt8(): number;
  readInt16(): number;
  readInt32(): number;
  readInt64(): bigint;
  readUVarInt(): number;
  readString(): string;
  readUVarIntString(): string | null;
  readBytes(length?: number): Buffer | null;
  readArray<T>(read: () => T): T[];
  readUVarIntArray<T>(read: () => T): T[] | null;
  forward(bytes: number): void;
}

export const Encoder: new () => Encoder = load('kafkajs/src/protocol/encoder');
export const Decoder: new (bytes: Buffer) => Decoder = load('kafkajs/src/protocol/decoder');

export const API_KEYS: Readonly<Record<string, number>> = load('kafkajs/src/protocol/requests/apiKeys');

export const ERROR_CODES: readonly { code: number; type: string; retriable: boolean; message: string }[] =
  load('kafkajs/src/protocol/error').errorCodes;

interface Exchange {
  readonly request: { encode(): Promise<Encoder> };
  readonly response: { decode(payload: Buffer): Promise<unknown> };
}

export const REQUESTS: Readonly<
  Record<string, { protocol(of: { version: number }): (fields: object) => Exchange }>
> = load('kafkajs/src/protocol/requests').requests;

export type ApiVersions = Readonly<Record<number, { minVersion: number; maxVersion: number } | undefined>>;

interface ConnectionOptions {
  readonly host: string;
  readonly port: number;
  readonly clientId: string;
  readonly sasl: object | undefined;
  readonly connectionTimeout: number;
  readonly socketFactory: (options: { onConnect: () => void }) => Socket;
}

interface Handshake {
  /** Must be given everything that the socket reads until `done` settles. It keeps the buffer, so do not reuse that. */
  receive(bytes: Buffer): void;
  /** A session lifetime of 0 is unlimited. */
  readonly done: Promise<{ versions: ApiVersions; sessionLifetimeMs: number }>;
}

const ignore = (): void => undefined;
const SILENT = { namespace: (): object => SILENT, debug: ignore, info: ignore, warn: ignore, error: ignore };

/** Opens one kafkajs connection: connects, asks for the API versions and authenticates. */
export function shakeHands(options: ConnectionOptions): Handshake {
  const ConnectionPool = load('kafkajs/src/network/connectionPool');
  const Broker = load('kafkajs/src/broker');
  const connectionPool = new ConnectionPool({ ...options, logger: SILENT, enforceRequestTimeout: false });
  const [connection] = connectionPool.pool;
  // Once started, this timer of kafkajs would fire every millisecond for ever.
  connection.requestQueue.scheduleCheckPendingRequests = ignore;
  const broker = new Broker({ connectionPool, logger: SILENT });
  return {
    receive: (bytes) => connection.processData(bytes),
    done: broker.connect().then(() => ({
      versions: broker.versions,
      sessionLifetimeMs: connection.sessionLifetime.toNumber(),
    })),
  };
}
