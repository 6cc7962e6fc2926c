import type { LogSettings, SaslSettings, SslSettings } from '@ticksieve/kafka';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { configError } from './document';
import type { SecretSource } from './scalars';
import type { ConfigFile } from './schema';
import { tokenFromModule } from './token-module';

const LEAST_TOKEN_LENGTH = 16;
const DEFAULT_REGISTRY = 'http://localhost:8081';

export interface RegistryConnection {
  readonly url: string;
  /** False where the address is only the default, so that there may be no registry. */
  readonly stated: boolean;
  readonly username?: string;
  readonly password?: string;
  readonly token?: string;
  readonly schemaWaitMs: number;
}

export interface HttpSettings {
  readonly host: string;
  /** Undefined means the usual port, or any free one if that is taken. */
  readonly port?: number;
  readonly token?: string;
  readonly advertise?: string;
}

/** Resolves the settings that may name a file. Paths are relative to the configuration. */
export class Connections {
  readonly #file: ConfigFile;
  readonly #directory: string;

  constructor(file: ConfigFile, directory: string) {
    this.#file = file;
    this.#directory = directory;
  }

  kafka(): LogSettings {
    const { app, kafka, output } = this.#file;
    return {
      brokers: kafka.brokers.flatMap((list) => list.split(/ *, */)),
      clientId: app,
      ssl: this.#ssl(),
      sasl: this.#sasl(),
      compression: output.compression,
    };
  }

  registry(): RegistryConnection {
    const { url, username, password, token, schemaWait } = this.#file.registry;
    return {
      url: url ?? DEFAULT_REGISTRY,
      stated: (url ?? username ?? token) !== undefined,
      schemaWaitMs: schemaWait / 1000,
      username: username && this.#secret('registry.username', username),
      password: password && this.#secret('registry.password', password),
      token: token && this.#secret('registry.token', token),
    };
  }

  http(): HttpSettings {
    const { http } = this.#file;
    const token = http.token && this.#secret('http.token', http.token);
    if (token !== undefined && token.length < LEAST_TOKEN_LENGTH) {
      throw configError(`http.token must have at least ${LEAST_TOKEN_LENGTH} characters`);
    }
    return { ...http, token };
  }

  #ssl(): boolean | SslSettings | undefined {
    const { ssl } = this.#file.kafka;
    if (typeof ssl !== 'object') return ssl;
    const pem = (key: 'ca' | 'cert' | 'key'): string | undefined => {
      const value = ssl[key];
      return value === undefined || value.includes('-----BEGIN')
        ? value
        : this.#read(`kafka.ssl.${key}`, value);
    };
    return {
      ca: pem('ca'),
      cert: pem('cert'),
      key: pem('key'),
      passphrase: ssl.passphrase && this.#secret('kafka.ssl.passphrase', ssl.passphrase),
      ...(ssl.servername && { servername: ssl.servername }),
    };
  }

  #sasl(): SaslSettings | undefined {
    const { sasl } = this.#file.kafka;
    if (!sasl) return undefined;
    const read = (key: 'username' | 'password' | 'token'): string =>
      this.#secret(`kafka.sasl.${key}`, sasl[key] ?? '');
    const { mechanism, tokenModule, extensions } = sasl;
    if (mechanism !== 'oauthbearer')
      return { mechanism, username: read('username'), password: read('password') };
    if (tokenModule !== undefined)
      return { mechanism, extensions, token: () => tokenFromModule(resolve(this.#directory, tokenModule)) };
    // A missing token file is reported now, and a rotated one is read at each login.
    read('token');
    return { mechanism, extensions, token: async () => read('token') };
  }

  #secret(setting: string, source: SecretSource): string {
    return typeof source === 'string' ? source : this.#read(setting, source.file).replace(/[\r\n]+$/, '');
  }

  /** The message leaves out the path, which may be a secret pasted in the wrong place. */
  #read(setting: string, path: string): string {
    try {
      return readFileSync(resolve(this.#directory, path), 'utf8');
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      throw configError(
        `cannot read the file that ${setting} names (${code}). Paths start from ${this.#directory}`,
      );
    }
  }
}
