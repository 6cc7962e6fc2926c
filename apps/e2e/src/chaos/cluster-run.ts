import { hasOpenTransactions, startServices, type Services } from '@ticksieve/testkit';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Findings } from '../audit/findings';
import { compareWithUndisturbed } from '../audit/same-outputs';
import { App } from '../harness/app';
import { until } from '../harness/until';
import { Dice } from './dice';
import { SESSION_TIMEOUT_MS } from './faults';
import { Instance } from './instance';
import { Load } from './load';
import { Storm } from './storm';
import type { Trial } from './trials';

const UNREACHABLE = /^ticksieve: .*(registry\.url|kafka\.brokers)/m;

// Unless a trial needs more, the horizon is short, so that ids expire and their pages are deleted while the faults go on.
const CONFIGURATION = {
  dedup: { horizon: '1m' },
  standbys: 1,
  kafka: { sessionTimeout: `${SESSION_TIMEOUT_MS}ms` },
};

/** Three brokers, and for each trial in turn a steady load, a storm of faults and the audit. True when all passed. */
export async function runOnCluster(
  trials: readonly Trial[],
  faults: number,
  seed: number,
  report: (line: string) => void,
): Promise<boolean> {
  const services = await startServices({ brokers: 3, proxied: true });
  try {
    for (const [index, trial] of trials.entries()) {
      report(`Input: ${trial.name}`);
      if (!(await runTrial(services, trial, faults, seed + index, report))) return false;
    }
    return true;
  } finally {
    await services.stop();
  }
}

async function runTrial(
  services: Services,
  trial: Trial,
  faults: number,
  seed: number,
  report: (line: string) => void,
): Promise<boolean> {
  const app = new App(
    { brokers: services.cluster.brokers, registryUrl: services.registry.url },
    { ...CONFIGURATION, ...trial.settings },
  );
  const instances = Object.entries(trial.instances).map(([name, own]) => new Instance(app, name, own));
  let load: Load | undefined;
  let passed = false;
  try {
    await app.createInput(trial.partitions);
    for (const instance of instances) {
      instance.start();
      await instance.ready();
    }
    load = new Load(app, seed, await trial.openFeed(app, seed));
    const storm = new Storm({ ...services, app, dice: new Dice(seed) }, instances, report);
    await storm.run(faults);

    await load.stop();
    await trial.finish(app, async () => {
      await until('every instance to be up', () => instances.every(({ isUp }) => isUp));
      await Promise.all(instances.map((instance) => instance.retire('SIGTERM')));
    });
    report(`Faults: ${[...storm.landed].map(([name, count]) => `${count} ${name}`).join(', ')}.`);
    report(
      `Upstream transactions: ${Object.entries(load.counts)
        .map(([how, count]) => `${count} ${how}`)
        .join(', ')}.`,
    );

    // The audit reads committed records, and an open transaction hides every later one of its partitions.
    const stoppedMs = performance.now();
    await until('every transaction to end', async () => !(await hasOpenTransactions(app.addresses.brokers)));
    report(`Waited ${((performance.now() - stoppedMs) / 1000).toFixed(1)} s for open transactions to end.`);

    const findings = new Findings();
    await trial.audit(app, findings);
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
