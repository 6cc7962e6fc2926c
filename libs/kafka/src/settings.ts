import type { SecureContextOptions } from 'node:tls';

export const COMPRESSIONS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const;

/** In the order of Kafka's codec numbers. */
export type Compression = (typeof COMPRESSIONS)[number];

/** PEM text, not paths. `cert` and `key` make it mutual TLS. */
export interface SslSettings extends Pick<SecureContextOptions, 'ca' | 'cert' | 'key' | 'passphrase'> {
  readonly rejectUnauthorized?: boolean;
  readonly servername?: string;
}

export type SaslSettings =
  | {
      readonly mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512';
      readonly username: string;
      readonly password: string;
    }
  | {
      readonly mechanism: 'oauthbearer';
      /** Asked for each new connection, and again before the broker's session runs out. */
      readonly token: () => Promise<string>;
      /** SASL extensions, such as Confluent Cloud's `logicalCluster`. */
      readonly extensions?: Readonly<Record<string, string>>;
    };

export interface LogSettings {
  /** `host:port`, or `[address]:port` for IPv6. */
  readonly brokers: readonly string[];
  readonly clientId?: string;
  readonly ssl?: boolean | SslSettings;
  readonly sasl?: SaslSettings;
  /** The codec for the batches that are written. Batches of every codec can be read. */
  readonly compression?: Compression;
  /**
   * The replication factor of new topics. The default is 3 with two in sync, or the broker's default if it refuses
   * that.
   */
  readonly replicationFactor?: number;
  /** How long one request may go unanswered before its connection is replaced. Default 30 s. */
  readonly requestTimeoutMs?: number;
  /** How long a call rides out passing trouble before it rejects with `retry`. Default 60 s. */
  readonly retryForMs?: number;
  /** The pause after a fetch that has caught up, in which records gather for the next. Default 0. */
  readonly fetchPauseMs?: number;
  /** Readers also get the records of open and aborted transactions. For measuring, and never for processing. */
  readonly readUncommitted?: boolean;
  /** Called before each retry. A `routine` failure is one that a healthy cluster also gives for a moment. */
  readonly onRetry?: (error: Error, routine: boolean) => void;
  /** Called when a topic had to be created without some of its optional settings. */
  readonly onNotice?: (text: string) => void;
  /** Told that a produce quota is holding writes back, at most once a minute. */
  readonly onThrottle?: (broker: string, throttleMs: number) => void;
}
