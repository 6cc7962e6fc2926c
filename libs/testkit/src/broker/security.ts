import { createPrivateKey, randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LOOPBACK } from './ports';

/** What a client needs for the secure listeners. The user starts with no ACLs, so it may do nothing. */
export interface Security {
  /** TLS with SASL PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, or OAUTHBEARER with unsigned tokens. */
  readonly saslBrokers: readonly string[];
  /** TLS that demands `cert`, which names the same user. */
  readonly mutualTlsBrokers: readonly string[];
  readonly username: string;
  readonly password: string;
  /** PEM text. */
  readonly ca: string;
  readonly cert: string;
  readonly key: string;
}

export interface SecureSetup {
  readonly credentials: Omit<Security, 'saslBrokers' | 'mutualTlsBrokers'>;
  readonly properties: Readonly<Record<string, string>>;
  readonly formatArguments: readonly string[];
}

const USERNAME = 'ticksieve';
const MODULES = 'org.apache.kafka.common.security';

async function selfSigned(name: string): Promise<{ cert: string; key: string }> {
  const { generate } = await import('selfsigned');
  const made = await generate([{ name: 'commonName', value: name }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 7, ip: LOOPBACK }] }],
  });
  const key = createPrivateKey(made.private).export({ type: 'pkcs8', format: 'pem' }).toString();
  return { cert: `${made.cert.trim()}\n`, key };
}

/** The plain-text listener stays, and its anonymous user may do anything, so that tests can set up and check. */
export async function prepareSecurity(dir: string): Promise<SecureSetup> {
  const [server, client] = await Promise.all([selfSigned('broker'), selfSigned(USERNAME)]);
  const password = randomUUID();
  await writeFile(join(dir, 'broker.pem'), server.key + server.cert);
  await writeFile(join(dir, 'clients.pem'), client.cert);
  const scram = `${MODULES}.scram.ScramLoginModule required;`;
  return {
    credentials: { username: USERNAME, password, ca: server.cert, ...client },
    formatArguments: ['256', '512'].flatMap((bits) => [
      '--add-scram',
      `SCRAM-SHA-${bits}=[name=${USERNAME},password=${password}]`,
    ]),
    properties: {
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS',
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': 'broker.pem',
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': 'clients.pem',
      'ssl.principal.mapping.rules': 'RULE:^CN=(.*)$/$1/',
      'listener.name.mutual.ssl.client.auth': 'required',
      'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER',
      'listener.name.sasl.plain.sasl.jaas.config': `${MODULES}.plain.PlainLoginModule required user_${USERNAME}="${password}";`,
      'listener.name.sasl.scram-sha-256.sasl.jaas.config': scram,
      'listener.name.sasl.scram-sha-512.sasl.jaas.config': scram,
      'listener.name.sasl.oauthbearer.sasl.jaas.config': `${MODULES}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`,
    },
  };
}
