import { withAdmin, type Fault as WireFault, type Services } from '@ticksieve/testkit';
import type { Admin } from 'kafkajs';
import { existsSync } from 'node:fs';
import { cp, open, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { App } from '../harness/app';
import { until } from '../harness/until';
import type { Dice } from './dice';
import type { Instance } from './instance';

export const SESSION_TIMEOUT_MS = 2000;

const API = { Produce: 0, Fetch: 1, EndTxn: 26, TxnOffsetCommit: 28 };

export interface Scene extends Services {
  readonly app: App;
  readonly dice: Dice;
  /** Drawn for each fault. Only those that target an instance may touch it. */
  readonly instance: Instance;
}

export interface Fault {
  readonly name: string;
  readonly weight: number;
  /** Faults on different targets overlap. */
  readonly target: 'instance' | 'cluster' | 'network' | 'registry';
  /** Resolves once it has been undone. */
  strike(scene: Scene): Promise<unknown>;
}

function restarting(
  signal: 'SIGKILL' | 'SIGTERM',
  meanwhile?: (dir: string, dice: Dice) => Promise<void>,
): Fault['strike'] {
  return async ({ instance, dice }) => {
    await instance.end(signal);
    await meanwhile?.(instance.stateDir, dice);
    // Sometimes back within its session, sometimes after its partitions have moved.
    await sleep(dice.pick([0, 0, 1.5 * SESSION_TIMEOUT_MS]));
    instance.start();
  };
}

async function freeze({ instance, dice }: Scene): Promise<void> {
  instance.signal('SIGSTOP');
  await sleep(dice.between(SESSION_TIMEOUT_MS / 2, 3 * SESSION_TIMEOUT_MS));
  instance.signal('SIGCONT');
}

function wipe(dir: string): Promise<void> {
  return rm(dir, { recursive: true, force: true });
}

/** Flips a byte in, or cuts short, each of several of RocksDB's files. */
async function corrupt(dir: string, dice: Dice): Promise<void> {
  const names = existsSync(dir) ? await readdir(dir, { recursive: true }) : [];
  for (const name of names.filter(
    (each) => /\.(sst|log|blob)$|MANIFEST/.test(each) && dice.between(0, 2) === 0,
  )) {
    const file = await open(join(dir, name), 'r+');
    const at = dice.between(0, (await file.stat()).size);
    const { buffer } = await file.read(Buffer.alloc(1), 0, 1, at);
    await (dice.between(0, 3) === 0 ? file.truncate(at) : file.write(Buffer.of(~buffer[0]), 0, 1, at));
    await file.close();
  }
}

/** Puts back the copy that was taken last time, as a restored backup would. */
async function rollBack(dir: string): Promise<void> {
  const backup = `${dir}-backup`;
  if (!existsSync(dir)) return;
  if (!existsSync(backup)) return cp(dir, backup, { recursive: true });
  await rename(dir, `${dir}-newer`);
  await rename(backup, dir);
  await rename(`${dir}-newer`, backup);
}

async function killBroker({ cluster, dice }: Scene): Promise<void> {
  const broker = dice.between(0, cluster.brokers.length);
  await cluster.kill(broker);
  await cluster.restart(broker);
  const inSync = async (admin: Admin): Promise<boolean> =>
    (await admin.fetchTopicMetadata()).topics.every(({ partitions }) =>
      partitions.every(({ isr }) => isr.includes(broker)),
    );
  await until(
    'the broker to catch up',
    () => withAdmin(cluster.brokers, inSync).catch(() => false),
    60_000,
    500,
  );
}

function moveLeaders(topicsOf: (app: App) => string[]): Fault['strike'] {
  return ({ cluster, app, dice }) => cluster.moveLeaders(dice.pick(topicsOf(app)));
}

/** Hits the next few such requests of ticksieve's own, which a request's client id tells from the feed's. */
function sabotage(apiKeys: number[], fates: WireFault[]): Fault['strike'] {
  return async ({ cluster, dice }) => {
    let left = dice.between(1, 4);
    cluster.saboteur = (apiKey, request) =>
      apiKeys.includes(apiKey) && !request.subarray(0, 32).includes('kafkajs') && left-- > 0
        ? dice.pick(fates)
        : undefined;
    await until('a request to sabotage', () => left <= 0, 30_000).finally(
      () => (cluster.saboteur = undefined),
    );
  };
}

async function registryOutage({ registry, dice }: Scene): Promise<void> {
  registry.down = true;
  await sleep(dice.between(1000, 3000));
  registry.down = false;
}

export const FAULTS: readonly Fault[] = [
  { name: 'SIGKILL', weight: 4, target: 'instance', strike: restarting('SIGKILL') },
  { name: 'SIGTERM', weight: 1, target: 'instance', strike: restarting('SIGTERM') },
  { name: 'SIGSTOP', weight: 4, target: 'instance', strike: freeze },
  { name: 'wiped store', weight: 2, target: 'instance', strike: restarting('SIGKILL', wipe) },
  { name: 'corrupted store', weight: 3, target: 'instance', strike: restarting('SIGKILL', corrupt) },
  { name: 'stale store', weight: 1, target: 'instance', strike: restarting('SIGKILL', rollBack) },
  { name: 'broker kill', weight: 3, target: 'cluster', strike: killBroker },
  {
    name: 'leader move',
    weight: 3,
    target: 'cluster',
    strike: moveLeaders(({ name, topics, source }) => [
      ...new Set([topics.input, source, topics.clean, topics.features, `${name}.state`]),
    ]),
  },
  {
    name: 'coordinator move',
    weight: 2,
    target: 'cluster',
    strike: moveLeaders(() => ['__consumer_offsets', '__transaction_state']),
  },
  {
    name: 'cut connections',
    weight: 2,
    target: 'network',
    strike: async ({ cluster }) => cluster.cutConnections(),
  },
  {
    name: 'reset in mid-response',
    weight: 2,
    target: 'network',
    strike: sabotage([API.Produce, API.Fetch], ['cut-response']),
  },
  {
    name: 'unanswered commit',
    weight: 2,
    target: 'network',
    strike: sabotage([API.EndTxn, API.TxnOffsetCommit], ['drop-request', 'drop-response']),
  },
  { name: 'registry outage', weight: 1, target: 'registry', strike: registryOutage },
];
