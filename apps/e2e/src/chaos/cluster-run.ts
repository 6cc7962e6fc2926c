import { DEFAULT_SETTINGS, type EngineSettings } from '@ticksieve/engine';
import { startServices } from '@ticksieve/testkit';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Findings } from '../audit/findings';
import { auditByOracle } from '../audit/oracle-audit';
import { compareWithUndisturbed } from '../audit/same-outputs';
import { App } from '../harness/app';
import { until } from '../harness/until';
import { Dice } from './dice';
import { SESSION_TIMEOUT_MS } from './faults';
import { Instance } from './instance';
import { Load } from './load';
import { Storm } from './storm';

const UNREACHABLE = /^ticksieve: .*(registry\.url|kafka\.brokers)/m;
const PARTITIONS = 6;
const ALERT = { name: 'buying', feature: 'pressure_1s', above: 0.6, clear: 0.2 };

// The horizon is short, so that ids expire and their pages are deleted while the faults go on.
const CONFIGURATION = {
  dedup: { horizon: '1m' },
  alerts: [ALERT],
  standbys: 1,
  kafka: { sessionTimeout: `${SESSION_TIMEOUT_MS}ms` },
};
const SETTINGS: EngineSettings = { ...DEFAULT_SETTINGS, horizonUs: 60e6, alerts: [ALERT] };

/** Three brokers, three instances, a steady load and a storm of faults; then the audit. True when it passed. */
export async function runOnCluster(
  faults: number,
  seed: number,
  report: (line: string) => void,
): Promise<boolean> {
  const services = await startServices({ brokers: 3, proxied: true });
  const app = new App(
    { brokers: services.cluster.brokers, registryUrl: services.registry.url },
    CONFIGURATION,
  );
  const instances = [
    new Instance(app, 'a', {}),
    new Instance(app, 'b', { instanceId: 'b' }),
    new Instance(app, 'c', { commit: { perPartition: true } }),
  ];
  let load: Load | undefined;
  let passed = false;
  try {
    await app.createInput(PARTITIONS);
    load = await Load.start(app, seed);
    for (const instance of instances) {
      instance.start();
      await instance.ready();
    }
    const storm = new Storm({ ...services, app, dice: new Dice(seed) }, instances, report);
    await storm.run(faults);

    await load.stop();
    await until('the group to catch up', () => app.isCaughtUp());
    await until('every instance to be up', () => instances.every(({ isUp }) => isUp));
    await Promise.all(instances.map((instance) => instance.retire('SIGTERM')));
    report(`Faults: ${[...storm.landed].map(([name, count]) => `${count} ${name}`).join(', ')}.`);
    report(
      `Upstream transactions: ${Object.entries(load.counts)
        .map(([how, count]) => `${count} ${how}`)
        .join(', ')}.`,
    );

    const findings = new Findings();
    await auditByOracle(app, SETTINGS, findings);
    await compareWithUndisturbed(app, findings);
    const stoppedWell = judgeStops(instances, report);
    report(findings.describe());
    passed = findings.clean && stoppedWell;
    return passed;
  } finally {
    await Promise.all(instances.map((instance) => instance.retire('SIGKILL')));
    if (!passed) report(`The instances' logs are in ${keepLogs(instances)}.`);
    void load?.stop();
    await app.dispose();
    await services.stop();
  }
}

/** An instance may refuse to start while a service is down. Any other stop is a failure. */
function judgeStops(instances: readonly Instance[], report: (line: string) => void): boolean {
  let allExcused = true;
  for (const { name, surprises } of instances) {
    for (const { status, stderr } of surprises) {
      const excused = status === 1 && UNREACHABLE.test(stderr) && !stderr.includes('"partition"');
      allExcused &&= excused;
      const lastWords = stderr
        .split('\n')
        .filter((line) => !line.startsWith('{'))
        .join('\n')
        .trim();
      report(`Instance ${name} ${excused ? 'did not start' : `FAILED with status ${status}`}: ${lastWords}`);
    }
  }
  return allExcused;
}

function keepLogs(instances: readonly Instance[]): string {
  const dir = mkdtempSync(join(tmpdir(), 'ticksieve-chaos-logs-'));
  for (const { name, logs } of instances)
    writeFileSync(join(dir, `${name}.log`), logs.join('--- next process ---\n'));
  return dir;
}
