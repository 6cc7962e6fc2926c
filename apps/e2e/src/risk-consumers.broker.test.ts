import { pythonPackages, sharedServices, uniqueName, withAdmin } from '@ticksieve/testkit';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { blocksOf, readPage, sectionsOf } from '../../cli/src/library/test-support/markdown';
import { App } from './harness/app';
import { example, exampleSettings } from './harness/example-settings';
import { foreignProducer } from './harness/foreign-producer';

const PYTHONPATH = pythonPackages(readFileSync(example('requirements.txt'), 'utf8').trim().split('\n'));
const hasKcat = !spawnSync('kcat', ['-V']).error;
if (!hasKcat) console.warn('Skipping the JavaScript consumer: kcat is not installed.');

const JAVASCRIPT = { command: process.execPath, file: 'risk-consumer.js', runs: hasKcat };
const PYTHON = { command: 'python3', file: 'risk_consumer.py', runs: PYTHONPATH !== undefined };
const PATIENTLY = { timeout: 60_000 };

function start({ command, file }, { features, latest }, more: string[] = [], env = {}) {
  const args = ['--brokers', sharedServices().brokers.join(), '--topic', features, '--latest', latest];
  const child = spawn(command, [example(file), ...args, ...more], {
    env: { ...process.env, PYTHONPATH, ...env },
  });
  onTestFinished(() => void child.kill());
  const seen = { stdout: '', stderr: '' };
  child.stdout.on('data', (text) => (seen.stdout += text));
  child.stderr.on('data', (text) => (seen.stderr += text));
  const ended = once(child, 'close').then(([status]) => ({ status, ...seen }));
  return { child, seen, ended };
}

async function newTopics() {
  const name = uniqueName('risk');
  const names = { features: `${name}.features`, latest: `${name}.latest` };
  const topics = Object.values(names).map((topic) => ({ topic, numPartitions: 2 }));
  await withAdmin(sharedServices().brokers, (admin) => admin.createTopics({ topics, waitForLeaders: false }));
  return names;
}

/** Each call writes turnovers, as topic, symbol and value, in a transaction that it leaves open. */
async function newWriter(headers = {}) {
  const options = { transactionalId: uniqueName('writer'), maxInFlightRequests: 1 };
  const producer = foreignProducer(sharedServices().brokers, options);
  onTestFinished(() => producer.disconnect());
  await producer.connect();
  return async (...records: [string, string, number | null][]) => {
    const transaction = await producer.transaction();
    for (const [topic, symbol, notional_1m] of records) {
      const value = JSON.stringify({ symbol, notional_1m });
      const partition = symbol.charCodeAt(0) % 2;
      await transaction.send({ topic, messages: [{ key: symbol, partition, value, headers }] });
    }
    return transaction;
  };
}

test('both consumers print what the recipe shows', async () => {
  const latest = `${uniqueName('risk')}.latest`;
  const app = new App(sharedServices(), { ...exampleSettings('risk-limits.yaml'), topics: { latest } });
  onTestFinished(() => app.dispose());
  await app.createInput(2);
  await app.command(['publish', example('ticks.csv')]);
  await app.catchUp();
  const [shown] = blocksOf(
    new Map(sectionsOf(readPage('recipes.md'))).get('A consumer for a risk engine')!,
    'text',
  );
  const topics = { features: app.topics.features, latest };
  for (const consumer of [JAVASCRIPT, PYTHON].filter(({ runs }) => runs)) {
    const { ended } = start(consumer, topics, ['--limit', '25000', '--until-caught-up']);
    expect(await ended).toMatchObject({ status: 0, stdout: shown });
  }
});

describe.each([JAVASCRIPT, PYTHON])('$file', (consumer) => {
  test.runIf(consumer.runs)(
    'starts with no gap and no step back, and follows what is committed',
    async () => {
      const { features, latest } = await newTopics();
      const [write, writeLatest] = await Promise.all([newWriter(), newWriter()]);
      await (
        await write([features, 'A', 900_000], [features, 'A', 1], [latest, 'A', 1], [features, 'B', 200_000])
      ).commit();

      // A commit reaches its partitions one by one. Here B's has yet to reach the latest values, and C's the features.
      await (await write([latest, 'C', 3])).commit();
      const lateForB = await writeLatest([latest, 'B', 200_000]);
      const lateForC = await write([features, 'C', 300_000], [features, 'C', 3]);
      const { child, seen, ended } = start(consumer, { features, latest });
      await expect.poll(() => seen.stderr, PATIENTLY).toContain(`waiting for a transaction on ${latest}`);
      await lateForB.commit();
      await expect.poll(() => seen.stderr, PATIENTLY).toContain(`waiting for a transaction on ${features}`);
      await lateForC.commit();
      await expect.poll(() => seen.stdout, PATIENTLY).toContain('"C"');

      await (await write([features, 'A', 400_000])).abort();
      await (await write([features, 'B', null], [features, 'B', 2], [features, 'D', 500_000])).commit();
      await expect.poll(() => seen.stdout, PATIENTLY).toContain('"D"');
      await (await write([features, 'C', 600_000])).commit();
      await expect.poll(() => seen.stdout, PATIENTLY).toContain('600000');
      child.kill();
      const { status, stdout } = await ended;
      expect(stdout.trim().split('\n')).toEqual([
        'allow "A": notional_1m is 1',
        'block "B": notional_1m is 200000',
        'allow "C": notional_1m is 3',
        'allow "B": notional_1m is 2',
        'block "D": notional_1m is 500000',
        'block "C": notional_1m is 600000',
      ]);
      expect(status).toBe(0);
    },
  );

  test.runIf(consumer.runs)('names a topic that does not exist', async () => {
    const { ended } = start(consumer, { features: uniqueName('absent'), latest: uniqueName('absent') });
    expect(await ended).toMatchObject({ status: 1, stderr: expect.stringContaining('There is no topic') });
  });
});

test.runIf(hasKcat)("the JavaScript consumer continues a record's trace", async () => {
  const [traceId, spanId] = ['4bf92f3577b34da6a3ce929d0e0e4736', '00f067aa0ba902b7'];
  const topics = await newTopics();
  const write = await newWriter({ traceparent: `00-${traceId}-${spanId}-01` });
  await (await write([topics.latest, 'A', 1])).commit();
  const { ended } = start(JAVASCRIPT, topics, ['--until-caught-up'], { OTEL_TRACES_EXPORTER: 'console' });
  expect((await ended).stdout).toMatch(new RegExp(`parentSpanContext: {[^}]*${traceId}[^}]*${spanId}`));
});
