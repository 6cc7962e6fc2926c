import { startCluster, withAdmin } from '@ticksieve/testkit';
import kafkajs from 'kafkajs';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import {
  catchUp,
  cleanIds,
  idsOf,
  JSON_ONLY,
  produceJson,
  refusal,
  test,
  trades,
} from './test-support/fixtures';

const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } = kafkajs;
const TOPICS = {
  input: 'ticks.raw',
  clean: 'ticks.clean',
  features: 'ticks.features',
  events: 'ticks.events',
  rejected: 'ticks.rejected',
};

function documentedAcls(user: string): any[] {
  const constant = (name: string) => name.replace(/\B[A-Z]/g, '_$&').toUpperCase() as never;
  const rows = readFileSync('docs/security.md', 'utf8').matchAll(
    /^\| (\w+) +\| `(.+)` +\| (literal|prefixed) +\| (.+?) +\|$/gm,
  );
  return [...rows].flatMap(([, resource, resourceName, pattern, operations]) =>
    operations.split(', ').map((operation) => ({
      resourceType: AclResourceTypes[constant(resource)],
      resourceName,
      resourcePatternType: ResourcePatternTypes[constant(pattern)],
      operation: AclOperationTypes[constant(operation)],
      principal: `User:${user}`,
      host: '*',
      permissionType: AclPermissionTypes.ALLOW,
    })),
  );
}

/** Its first call fails, as an identity provider may. */
const tokenSource = (sub: string) => `
  let calls = 0;
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString('base64url');
  export default async () => {
    if (calls++ === 0) throw new Error('try again');
    return encode({ alg: 'none' }) + '.' + encode({ sub: '${sub}', exp: Date.now() / 1000 + 600 }) + '.';
  };`;

test('TLS with SCRAM or a module’s token works with only the documented ACLs, and refusals keep the password secret', async ({
  newApp,
  onTestFinished,
}) => {
  const cluster = await startCluster({
    secure: true,
    plugins: [join(import.meta.dirname, 'test-support/LogicalClusterValidator.java')],
    properties: {
      'listener.name.sasl.oauthbearer.sasl.server.callback.handler.class': 'LogicalClusterValidator',
    },
  });
  onTestFinished(() => cluster.stop());
  const { saslBrokers, ca, username, password } = cluster.security;
  const login = (secret: string) => ({
    kafka: {
      brokers: saslBrokers,
      ssl: { ca },
      sasl: { mechanism: 'scram-sha-512', username, password: secret },
    },
  });
  const app = newApp({ ...JSON_ONLY, app: 'ticksieve', topics: TOPICS }, { brokers: cluster.brokers });
  await app.createInput(2);
  await produceJson(app, [...trades(0, 200), { symbol: 'S0' }]);

  const tokenModule = app.write('mjs', tokenSource(username));
  const bearer = (logicalCluster: string) => ({
    kafka: {
      ...login('').kafka,
      sasl: { mechanism: 'oauthbearer', tokenModule, extensions: { logicalCluster } },
    },
  });

  const [wrongPassword, noAcls, wrongCluster] = await Promise.all([
    refusal(app, login('not-the-password')),
    refusal(app, login(password)),
    refusal(app, bearer('lkc-2')),
  ]);
  expect(wrongCluster).toMatch(/logicalCluster.*kafka\.sasl/);
  expect(wrongPassword).toMatch(/kafka\.sasl/);
  expect(wrongPassword).not.toContain('not-the-password');
  expect(noAcls).toMatch(/ACL/);
  expect(noAcls).not.toContain(password);

  await withAdmin(cluster.brokers, (admin) => admin.createAcls({ acl: documentedAcls(username) }));
  expect(await catchUp(app, login(password))).toMatchObject({ accepted: 200, invalid: 1 });
  await app.wipeState();
  await produceJson(app, trades(100, 300));
  expect(await catchUp(app, bearer('lkc-1'))).toMatchObject({ accepted: 100, duplicate: 100 });
  expect(await cleanIds(app)).toEqual(idsOf(trades(0, 300)));
});
