import { startCluster, withAdmin } from '@ticksieve/testkit';
import kafkajs from 'kafkajs';
import { readFileSync } from 'node:fs';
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

test('TLS with SCRAM works with only the documented ACLs, and refusals keep the password secret', async ({
  newApp,
  onTestFinished,
}) => {
  const cluster = await startCluster({ secure: true });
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

  const [wrongPassword, noAcls] = await Promise.all([
    refusal(app, login('not-the-password')),
    refusal(app, login(password)),
  ]);
  expect(wrongPassword).toMatch(/kafka\.sasl/);
  expect(wrongPassword).not.toContain('not-the-password');
  expect(noAcls).toMatch(/ACL/);
  expect(noAcls).not.toContain(password);

  await withAdmin(cluster.brokers, (admin) => admin.createAcls({ acl: documentedAcls(username) }));
  expect(await catchUp(app, login(password))).toMatchObject({ accepted: 200, invalid: 1 });
  await app.wipeState();
  await produceJson(app, trades(100, 300));
  expect(await catchUp(app, login(password))).toMatchObject({ accepted: 100, duplicate: 100 });
  expect(await cleanIds(app)).toEqual(idsOf(trades(0, 300)));
});
