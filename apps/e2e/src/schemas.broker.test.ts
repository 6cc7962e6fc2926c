import avro from 'avsc';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, type TestContext } from 'vitest';
import { releasedProgram } from './harness/released-program';
import { avroEncoder } from './harness/value-decoder';
import {
  catchUp,
  JSON_ONLY,
  parseLines,
  produce,
  produceJson,
  START_US,
  test,
  tickFeatures,
  trades,
} from './test-support/fixtures';

const FIELDS = Object.entries({ symbol: 'string', event_time_us: 'long', price: 'double', qty: 'double' });
const schemaWith = (...more: object[]) => ({
  type: 'record',
  name: 'Trade',
  fields: [...FIELDS.map(([name, type]) => ({ name, type })), ...more],
});
const TRADE = { symbol: 'A', event_time_us: START_US, price: 1, qty: 2 };
const keyed = (values: Buffer[]) => values.map((value) => ({ key: 'A', value }));

test('a renamed id is followed by its alias, and without one the partition waits for it', async ({
  newApp,
}) => {
  const app = newApp({ input: { fields: { event_id: 'id' } }, output: { format: 'json' } });
  await app.createInput(1);
  const version = async (name: string, ...aliases: string[]) => {
    const schema = schemaWith({ name, type: 'string', default: '', aliases });
    return (await avroEncoder(app.addresses.registryUrl, app.topics.input, schema))({
      ...TRADE,
      [name]: 'x',
    });
  };
  await produce(app, keyed([await version('id'), await version('trade_id', 'id')]));
  const running = app.start(['run']);
  await running.until('the commit', () => app.isCaughtUp());
  expect(await app.records('clean')).toHaveLength(1);

  await produce(app, keyed([await version('tid')]));
  await running.until('the pause', () => /"warn".*has no field \\"id\\"/.test(running.stderr));
  expect(await app.offsets()).toEqual([{ committed: 2, end: 3 }]);
  await version('tid', 'trade_id');
  await running.until('the commit', () => app.isCaughtUp());
  expect(await app.records('clean')).toHaveLength(1);
  expect(await app.records('rejected')).toEqual([]);
});

/** Gives Confluent's answers by address, for what the test registry does not have: GUIDs, contexts and soft deletion. */
async function serveRegistry(
  onTestFinished: TestContext['onTestFinished'],
  answer: (url: string) => object | undefined,
) {
  const server = createServer(({ method, url }, response) => {
    const body = answer(`${method === 'GET' ? '' : `${method} `}${decodeURIComponent(url!)}`);
    response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' });
    response.end(JSON.stringify(body ?? { error_code: 40403, message: 'Schema not found' }));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const PLAIN = schemaWith({ name: 'event_id', type: 'string' });
const body = (id: string) => avro.Type.forSchema(PLAIN as any).toBuffer({ ...TRADE, event_id: id });
const prefix = (id: number) => Buffer.of(0, 0, 0, 0, id);
const framed = (id: number, eventId: string) => ({ value: Buffer.concat([prefix(id), body(eventId)]) });

test("good ticks are read however Confluent's registry holds their schema, and junk is rejected", async ({
  newApp,
  onTestFinished,
}) => {
  const plain = { schema: JSON.stringify(PLAIN) };
  const referring = (subject: string) => ({
    schema: '"Trade"',
    references: [{ name: 'Trade', subject, version: 1 }],
  });
  const answers: Record<string, object> = {};
  const asked: string[] = [];
  const registryUrl = await serveRegistry(onTestFinished, (url) => {
    asked.push(url);
    if (url.startsWith('POST')) return { id: 1 };
    if (url.startsWith('/schemas/ids/2') && asked.filter((each) => each.includes('/ids/2')).length < 9)
      return undefined;
    return answers[url] ?? answers[url.replace(/\?.*/, '')];
  });
  const settings = { output: { format: 'json' }, registry: { schemaWait: '2s' } };
  const app = newApp(settings, { registryUrl });
  const subject = `${app.topics.input}-value`;
  Object.assign(answers, {
    '/schemas/ids/1': plain,
    '/schemas/ids/2': plain,
    '/schemas/guids/abababab-abab-abab-abab-abababababab': plain,
    '/schemas/ids/3': { schema: JSON.stringify({ ...PLAIN, namespace: 'com.my-firm.md' }) },
    '/schemas/ids/4': referring('gone'),
    '/subjects/gone/versions/1?deleted=true': plain,
    '/schemas/ids/5': { schema: '"int"' },
    [`/schemas/ids/5?subject=${subject}`]: referring('common'),
    '/schemas/ids/5/versions': [{ subject: `:.md:${subject}`, version: 1 }],
    '/subjects/:.md:common/versions/1': plain,
  });
  const good = {
    'passing 404': (id: string) => framed(2, id),
    'header id': (id: string) => ({ value: body(id), headers: { __value_schema_id: prefix(1) } }),
    'header GUID': (id: string) => ({
      value: body(id),
      headers: { __value_schema_id: Buffer.concat([Buffer.of(1), Buffer.alloc(16, 0xab)]) },
    }),
    namespace: (id: string) => framed(3, id),
    'soft-deleted reference': (id: string) => framed(4, id),
    context: (id: string) => framed(5, id),
  };
  await app.createInput(1);
  const messages = [framed(99, 'junk'), ...Object.entries(good).map(([id, make]) => make(id))];
  await produce(
    app,
    messages.map((message) => ({ key: 'A', ...message })),
  );

  const counts = await catchUp(app);
  expect((await tickFeatures(app)).map(({ event_id }) => event_id)).toEqual(Object.keys(good));
  expect(counts).toMatchObject({ accepted: 6, invalid: 1 });
  expect(asked).toContain(`POST /subjects/:.md:${app.topics.clean}-value`);
  const printed = parseLines(await app.command(['tail', 'clean']));
  expect(printed.map(({ event_id }) => event_id)).toEqual(Object.keys(good));
});

test("equal wrappers run their own imports, also on the released version's state and after a change", async ({
  newApp,
}) => {
  const app = newApp(JSON_ONLY);
  const sumOf = (name: string, factor: number) => {
    mkdirSync(join(app.dir, name), { recursive: true });
    writeFileSync(join(app.dir, name, 'index.mjs'), "export { default } from './sum.mjs';");
    writeFileSync(
      join(app.dir, name, 'sum.mjs'),
      `export default { empty: [0], add(s) { s[0] += ${factor}; }, merge(s, t) { s[0] += t[0]; }, value: (s) => s[0] };`,
    );
    return { name, fn: 'custom', module: `./${name}/index.mjs`, window: '1m' };
  };
  const features = [sumOf('ones', 1), sumOf('tens', 10)];
  const afterTrade = async (number: number) => {
    await produceJson(app, trades(number - 1, number, 1));
    await app.catchUp({ features });
  };
  await app.createInput(1);
  const { program } = app;
  app.program = await releasedProgram();
  await afterTrade(1);
  app.program = program;
  await afterTrade(2);
  sumOf('tens', 20);
  await afterTrade(3);
  expect((await tickFeatures(app)).slice(1)).toMatchObject([
    { ones: 2, tens: 20 },
    { ones: 3, tens: 60 },
  ]);
});
