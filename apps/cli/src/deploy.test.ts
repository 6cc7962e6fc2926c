// deploy/ and the operators' pages, held to the product and checked with the tools that read them.
import { renderMetrics, startTelemetry } from '@ticksieve/telemetry';
import { findProgram, sampleStatus } from '@ticksieve/testkit';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { parseConfig } from './config';

const promtool = findProgram('promtool');
const helm = findProgram('helm');
const compose = findProgram('docker-compose');
const TOKEN = 'sixteen-or-more-characters';

const read = (path: string) => readFileSync(path, 'utf8');
const run = (program: string | undefined, args: string[], input?: string) =>
  execFileSync(program!, args, {
    input,
    stdio: 'pipe',
    env: { ...process.env, TICKSIEVE_TOKEN: TOKEN },
  }).toString();

const rules = parse(read('deploy/prometheus/alerts.yml')).groups[0].rules;
const queries: string[] = JSON.parse(read('deploy/grafana/dashboard.json')).panels.flatMap((panel: any) =>
  panel.targets.map((target: any) => target.expr),
);

async function exposition() {
  const telemetry = await startTelemetry({ app: 'desk', level: 'silent' });
  const { probe } = telemetry;
  const status = sampleStatus([0, 1]);
  telemetry.observe(() => status);
  for (const name of ['poll', 'process', 'commit', 'checkpoint', 'restore', 'rebalance'] as const)
    probe.span(name).end(1);
  probe.committed({ durationMs: 1, latencyMs: 1, counts: status.counts });
  const records = { count: 1, timestampMs: [Date.now()], headersLength: [1] };
  probe.judged(probe.span('process'), { topic: 't', partition: 0 }, records as any, {} as any);
  await (
    await telemetry.timeLookups({ open: async () => ({ read: async () => [] }) } as any).open('0')
  ).read([]);
  return renderMetrics([await telemetry.collect()], false);
}

describe('metrics', () => {
  test('every metric and label value that a rule, a panel or the runbook names exists', async () => {
    const series = (await exposition()).split('\n').filter((line) => !line.startsWith('#'));
    const uses = [...rules.map((rule: any) => rule.expr), ...queries, read('docs/runbook.md')].join('\n');
    const selectors = [...uses.matchAll(/\b(ticksieve_\w+)(\{.*?\})?/g)];
    expect(selectors.length).toBeGreaterThan(40);
    for (const [, name, labels = ''] of selectors) {
      const own = series.filter((line) => new RegExp(`^${name}(_count)?[ {]`).test(line)).join('\n');
      expect(own, name).not.toBe('');
      for (const [, label, values] of labels.matchAll(/(\w+)=~?"(.*?)"/g)) {
        if (label !== 'job')
          for (const value of values.split('|')) expect(own).toContain(`${label}="${value}"`);
      }
    }
  });

  test('the manual lists exactly the metrics that exist', async () => {
    const served = (await exposition()).match(/(?<=^# TYPE ticksieve_)\w+/gm)!;
    const table = read('docs/operations.md').split('## Metrics')[1].split('\n## ')[0];
    const listed = table
      .match(/^\|[^|]+/gm)!
      .join()
      .match(/(?<=`)\w+(?=`)/g)!;
    expect(listed.sort()).toEqual(served.sort());
  });

  test('each rule links to a runbook section of its own', () => {
    expect(read('docs/runbook.md').match(/(?<=^### )Ticksieve\w+/gm)).toEqual(
      rules.map((rule: any) => rule.alert),
    );
    for (const { alert, annotations } of rules)
      expect(annotations.runbook).toBe(`docs/runbook.md#${alert.toLowerCase()}`);
  });
});

describe.skipIf(!promtool)('promtool', () => {
  test('accepts the configuration, and every rule fires on its fault and only then', () => {
    expect(run(promtool, ['check', 'config', 'deploy/prometheus/prometheus.yml'])).toContain(
      `${rules.length} rules found`,
    );
    expect(run(promtool, ['test', 'rules', 'deploy/prometheus/alerts.test.yml'])).toContain('SUCCESS');
  });

  test("parses the dashboard's queries", () => {
    const recorded = queries.map((query, at) => ({
      record: `q${at}`,
      expr: query.replaceAll('$__rate_interval', '1m'),
    }));
    const file = stringify({ groups: [{ name: 'dashboard', rules: recorded }] });
    expect(run('sh', ['-c', 'cat | promtool check rules /dev/stdin'], file)).toContain(
      `${queries.length} rules found`,
    );
  });

  test('finds no fault in /metrics', async () => {
    expect(run(promtool, ['check', 'metrics'], await exposition())).toBe('');
  });
});

describe.skipIf(!helm)('the chart', () => {
  const settings = ['--set', 'image.repository=ticksieve,token.secretName=http,serviceMonitor.enabled=true'];

  test('passes helm lint', () => {
    expect(run(helm, ['lint', '--strict', 'deploy/helm/ticksieve', ...settings])).toContain(
      '0 chart(s) failed',
    );
  });

  async function render(values = '') {
    const args = ['template', 'desk', 'deploy/helm/ticksieve', '--namespace', 'markets', '--values', '-'];
    const objects = parseAllDocuments(run(helm, [...args, ...settings], values)).map((it) => it.toJS());
    const kind = (name: string) => objects.find((it) => it.kind === name);
    const { env } = kind('StatefulSet').spec.template.spec.containers[0];
    const supplied: any = { POD_NAME: 'desk-ticksieve-1', TICKSIEVE_TOKEN: TOKEN };
    const environment = Object.fromEntries(env.map((it: any) => [it.name, it.value ?? supplied[it.name]]));
    const config = await parseConfig(kind('ConfigMap').data['ticksieve.yaml'], 'chart', environment);
    return { objects, kind, config };
  }

  test('keeps a configuration that is given as text as it was typed', async () => {
    const { config } = await render(`config: |
      idle: { every: off }
      state: { memory: 64MB, dir: elsewhere }
      input:
        constants: { symbol: 000001, source: 1.10 }
        values: { side: { Y: BUY, N: SELL } }`);
    expect(config).toMatchObject({
      idleEveryUs: Infinity,
      budget: { windowBytes: 64 << 20 },
      stateDir: '/var/lib/ticksieve/state',
      input: { constants: { symbol: '000001', source: '1.10' }, values: { side: { Y: 'BUY', N: 'SELL' } } },
    });
  });

  test('still takes a map, with its defaults and with off', async () => {
    const { config } = await render(`config:
      idle: { every: off }
      kafka: { sessionTimeout: 9s }
      input: { constants: { symbol: '000001' } }`);
    expect(config).toMatchObject({
      idleEveryUs: Infinity,
      sessionTimeoutMs: 9000,
      kafka: { brokers: ['kafka:9092'] },
      registry: { url: 'http://schema-registry:8081' },
      input: { constants: { symbol: '000001' } },
    });
  });

  test.each([
    ['constants: { symbol: 000001 }', 'config.input.constants.symbol'],
    ['skip: { Flag: [a, 04] }', 'config.input.skip.Flag'],
    ['values: { side: { Y: BUY } }', 'config.input.values.side'],
  ])('refuses a map in which Helm has respelled a code (%s)', async (mapping, path) => {
    await expect(render(`config: { input: { ${mapping} } }`)).rejects.toThrow(
      `${path} has an unquoted value`,
    );
  });

  test.each(['', 'config: "workers: 2"'])(
    'gives each pod a static identity and its own address (%s)',
    async (values) => {
      const { objects, kind, config } = await render(values);
      const { serviceName, template } = kind('StatefulSet').spec;
      const [container] = template.spec.containers;
      expect(config.instanceId).toBe('desk-ticksieve-1');
      expect(config.http).toMatchObject({
        token: TOKEN,
        advertise: `http://desk-ticksieve-1.${serviceName}.markets.svc:9464`,
      });
      expect(objects.find((it) => it.spec?.clusterIP === 'None').metadata.name).toBe(serviceName);
      expect(config.stateDir).toMatch(
        container.volumeMounts.find((it: any) => it.name === 'state').mountPath,
      );
      expect(template.metadata.labels).toMatchObject(kind('PodDisruptionBudget').spec.selector.matchLabels);
    },
  );
});

describe('the compose file', () => {
  test.skipIf(!compose)('is valid, mounts files that exist, and publishes only on loopback', () => {
    const { services } = JSON.parse(
      run(compose, ['--file', 'deploy/compose.yaml', 'config', '--format', 'json']),
    );
    const all = (key: string) => Object.values<any>(services).flatMap((service) => service[key] ?? []);
    expect(new Set(all('ports').map((port) => port.host_ip))).toEqual(new Set(['127.0.0.1']));
    const sources = all('volumes').filter((volume) => volume.type === 'bind');
    expect(new Set(sources.map(({ source }) => existsSync(source)))).toEqual(new Set([true]));
  });

  test('gives ticksieve a valid configuration', async () => {
    const config = await parseConfig(read('deploy/compose/ticksieve.yaml'), 'compose', {
      TICKSIEVE_TOKEN: TOKEN,
    });
    expect(config.http).toMatchObject({ host: '0.0.0.0', token: TOKEN });
  });
});
