import { mkdirSync, writeFileSync } from 'node:fs';
import { DEFAULT_SETTINGS } from '@ticksieve/engine';
import { describe, expect, it } from 'vitest';
import { workspace } from '../test-support/cli';
import { loadConfig, parseConfig } from './index';

const parse = (source: string, environment = {}) => parseConfig(source, 'c.yaml', environment);

async function refusal(source: string, environment = {}) {
  const error = await parse(source, environment).then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toMatchObject({ remedy: 'usage' });
  return error.message;
}

describe('defaults', () => {
  it.each(['', '{}', '# nothing\n', '---\n', 'input:\n  # timeUnit: ms\nhttp: { token: null }\nstate: ~'])(
    'apply to %j',
    async (source) => {
      const config = await parse(source);
      expect(config.engine).toEqual(DEFAULT_SETTINGS);
      expect(config.http.token).toBeUndefined();
      expect(config).toMatchObject({
        app: 'ticksieve',
        kafka: { brokers: ['localhost:9092'] },
        registry: { url: 'http://localhost:8081' },
        topics: { input: 'ticks.raw', clean: 'ticks.clean', rejected: 'ticks.rejected' },
        http: { host: '127.0.0.1' },
        input: { format: 'auto', partitioner: 'auto', repartition: false },
        budget: { dedupBytes: 256 * 2 ** 20, windowBytes: 256 * 2 ** 20 },
        commitEveryMs: 100,
        idleEveryUs: 1e6,
        retireAfterUs: 30 * 86_400e6,
      });
    },
  );

  it('raise the horizon to the longest window', async () => {
    const { engine } = await parse('features: [{ name: v, fn: volume, window: 1.5d }]');
    expect(engine.horizonUs).toBe(36 * 3600e6);
  });
});

describe('values are read as they were typed', () => {
  it.each(['000001', '1.10', '1e3', '0x1F', 'NO', 'true', 'null', '123456789012345678901234567'])(
    'keeps %s as text',
    async (text) => {
      const { input } = await parse(
        `input:\n  constants: { symbol: ${text} }\n  skip: { A: [${text}], B: ${text} }\n  values: { side: { ${text}: BUY } }`,
      );
      expect(input).toMatchObject({
        constants: { symbol: text },
        skip: { A: [text], B: [text] },
        values: { side: { [text]: 'BUY' } },
      });
    },
  );

  it('takes words, units and lists in their usual spellings', async () => {
    const config = await parse(`
kafka: { brokers: "a:1, b:2", ssl: Yes }
idle: { every: off }
workers: "2"
dedup: { horizon: forever, memory: 1.5 GiB, filter: Cuckoo, key: order_id }
features:
  - &base { name: a, fn: VWAP, last: 1_000 }
  - { <<: *base, name: b }
alerts: [{ name: low, feature: b, below: -1e-3 }]`);
    expect(config).toMatchObject({
      kafka: { brokers: ['a:1', 'b:2'], ssl: true },
      idleEveryUs: Infinity,
      workers: 2,
      filter: 'cuckoo',
      budget: { dedupBytes: 1.5 * 2 ** 30 },
      input: { dedupKey: ['order_id'] },
      engine: {
        horizonUs: Infinity,
        features: [{ name: 'a' }, { name: 'b', fn: 'vwap', last: 1000 }],
        alerts: [{ below: -0.001 }],
      },
    });
  });

  it.each(['\r\n', '\r'])('reads a byte order mark, and lines that end in %j', async (end) => {
    expect((await parse(['\uFEFF# Ours', 'app: desk', 'input:', '  timeUnit: ms'].join(end))).app).toBe(
      'desk',
    );
  });
});

describe('variables', () => {
  it('are filled in anywhere but in comments', async () => {
    const config = await parse(
      '# ${UNSET}\nkafka: { brokers: [${HOST}:${PORT:-9}] }\nworkers: ${N}\nstate: { dir: /a/$${N} }',
      { HOST: 'h', N: '3' },
    );
    expect(config).toMatchObject({ kafka: { brokers: ['h:9'] }, workers: 3, stateDir: '/a/${N}' });
  });

  it.each(['x\napp: other', 'a, mechanism: b }', '"\'# *x', '${OTHER}', '$&', 'null', ' x '])(
    'stay text: %j',
    async (password) => {
      const config = await parse('kafka:\n  sasl: { mechanism: plain, username: u, password: ${P} }', {
        P: password,
      });
      expect(config).toMatchObject({ app: 'ticksieve', kafka: { sasl: { mechanism: 'plain', password } } });
    },
  );
});

describe('secrets', () => {
  it.each([
    ['export default () => { throw new TypeError("hunter2"); }', 'threw TypeError'],
    ['export default () => ({ token: "hunter2" })', 'as a string'],
    ['export default "hunter2"', 'must export a function'],
    ['throw new RangeError("hunter2")', 'cannot be loaded (RangeError)'],
  ])('stay out of the error for the token module %s', async (source, words) => {
    const { path } = workspace({
      'c.yaml': 'kafka: { sasl: { mechanism: oauthbearer, tokenModule: token.mjs } }',
      'token.mjs': source,
    });
    const { kafka } = await loadConfig(path('c.yaml'));
    const { message } = await (kafka.sasl as any).token().catch((error: Error) => error);
    expect(message).toContain(words);
    expect(message).not.toContain('hunter2');
  });

  it('come from files beside the configuration, and a token is read afresh', async () => {
    const { path, write } = workspace({
      'c.yaml':
        'kafka: { ssl: { ca: ca.pem }, sasl: { mechanism: oauthbearer, token: { file: jwt } } }\nregistry: { username: u, password: { file: pw } }',
      'ca.pem': 'PEM',
      jwt: 'first\n',
      pw: 'hunter2\r\n',
    });
    const { kafka, registry } = await loadConfig(path('c.yaml'));
    write('jwt', 'second\n');
    expect([kafka.ssl, registry.password]).toMatchObject([{ ca: 'PEM' }, 'hunter2']);
    expect(await (kafka.sasl as any).token()).toBe('second');
  });

  it.each([
    'http: { token: hunter2 }',
    'http: { token:hunter2 }',
    'http: { token: [hunter2] }',
    'http: { token: "hunter2 }',
    'http:\n  token: *hunter2',
    'http:\n  token: !hunter2',
    'http:\n  token: |hunter2',
    'http:\n  token: hunter2: x',
    'http: { token: { file: hunter2 } }',
    'registry: { url: "u:hunter2@host" }',
    'registry: { pasword: hunter2 }',
  ])('stay out of the error for %j', async (source) => {
    expect(await refusal(source)).not.toContain('hunter2');
  });
});

it.each([
  ['app: a\ndedup:\n  horizn: 1h', 'c.yaml:3: unknown key dedup.horizn. Did you mean horizon?'],
  ['feature: []', 'Did you mean features?'],
  ['input: { fields: { eventId: id } }', 'Did you mean event_id?'],
  ['kafka: { ssl: { cA: x } }', 'Did you mean ca?'],
  ['dedup.horizon: 1h', 'Nest it'],
  ['app: a\napp: b', 'c.yaml:2: not valid YAML'],
  ['app: a\n---\napp: b', 'a second YAML document'],
  ['input:\n  constants:\n    symbol: A\u00A0# pasted', 'c.yaml:3: this line has a no-break space'],
  ['app:\u00A0desk', 'no-break space'],
  ['sequence: { window: 4.000 }', 'sequence.window must be a whole number'],
  ['- app', 'the configuration must be a map'],
  ['app: ${NAME}', 'c.yaml:1: the environment variable NAME is not set'],
  ['commit: { every: 100 }', 'commit.every must be a duration'],
  ['dedup: { horizon: 1M }', 'dedup.horizon must be a duration'],
  ['dedup: { memory: 256 }', 'dedup.memory must be a size'],
  ['topics: { clean: ticks.raw }', 'both input and clean'],
  ['kafka: { sasl: { mechanism: plain, username: u } }', 'needs password'],
  ['kafka: { sasl: { mechanism: oauthbearer, token: t, tokenModule: m } }', 'not both'],
  ['kafka: { sasl: { mechanism: oauthbearer, token: t, extensions: { auth: x } } }', 'none named auth'],
  ['kafka: { sasl: { mechanism: oauthbearer, token: t, extensions: { a: "\\x01" } } }', 'printable ASCII'],
  ['input: { timeZone: Mars/Base }', 'Mars/Base'],
  ['input: { values: { side: { 1: BOUGHT } } }', 'BOUGHT'],
  ['features: [{ name: a, fn: count }]', 'features[0] needs window or last'],
  ['features: [{ name: a, fn: count, window: 1s, last: 2 }]', 'not both'],
  ['features: [{ name: a, fn: mid, window: 1s }]', 'features[0].window does not apply to mid'],
  ['features: [{ name: a, fn: ratio, of: b, to: c }]', '"b"'],
  ['dedup: { horizon: 10s }', 'dedup.horizon'],
  ['alerts:\n- name: a\n  feature: count_1s\n  above: 1,000', 'c.yaml:4: alerts[0].above must be a number'],
  ['alerts: [{ name: a, feature: count_1s, above: 1,000 }]', 'unknown key alerts[0].000'],
  ['a\0p\0p\0', 'Save it as UTF-8'],
])('refuses %j', async (source, message) => {
  expect(await refusal(source)).toContain(message);
});

describe("a user's own feature", () => {
  const files = (code: string) => ({
    'c.yaml': 'features: [{ name: n, fn: custom, module: ./n.mjs, last: 5 }]',
    'n.mjs': code,
  });
  const aggregate = (value: number) =>
    `export default { empty: [0], add() {}, merge() {}, value: () => ${value} };`;
  const load = async (code: string) =>
    (await loadConfig(workspace(files(code)).path('c.yaml'))).engine.features[0] as any;

  it('is found beside the configuration, with a revision that follows its source', async () => {
    const [one, same, other] = [await load(aggregate(1)), await load(aggregate(1)), await load(aggregate(2))];
    expect([one.last, one.aggregate.value(), other.aggregate.value()]).toEqual([5, 1, 2]);
    expect(same.revision).toBe(one.revision);
    expect(other.revision).not.toBe(one.revision);
  });

  it.each([
    ['an import', "export { default } from './impl.mjs';", 'impl.mjs', aggregate],
    ['a late import', "export default (await import('./impl.mjs')).default;", 'impl.mjs', aggregate],
    [
      'what a package requires',
      "export { default } from 'pack';",
      'node_modules/pack/value.json',
      (value: number) => `${value}`,
    ],
  ])('has a revision that follows %s', async (_, wrapper, path, content) => {
    const feature = async (value: number) => {
      const { path: pathOf } = workspace(files(wrapper));
      mkdirSync(pathOf('node_modules/pack'), { recursive: true });
      writeFileSync(
        pathOf('node_modules/pack/index.js'),
        "module.exports = { empty: [0], add() {}, merge() {}, value: () => require('./value.json') };",
      );
      writeFileSync(pathOf(path), content(value));
      return (await loadConfig(pathOf('c.yaml'))).engine.features[0] as any;
    };
    const [one, same, other] = [await feature(1), await feature(1), await feature(2)];
    expect([one.aggregate.value(), other.aggregate.value()]).toEqual([1, 2]);
    expect(same.revision).toBe(one.revision);
    expect(other.revision).not.toBe(one.revision);
  });

  it('must export an aggregate', async () => {
    await expect(load('export const x = 1;')).rejects.toThrow('default export');
  });
});
