import { DEFAULT_SETTINGS } from '@ticksieve/engine';
import { compareFeatures, Oracle } from '@ticksieve/oracle';
import { readAll } from '@ticksieve/testkit';
import { expect } from 'vitest';
import type { App } from './harness/app';
import { countsIn, PROGRAM } from './harness/cli-process';
import { releasedProgram } from './harness/released-program';
import { JSON_ONLY, produceJson, test, trades } from './test-support/fixtures';

const DAY_US = 86_400e6;
const WINDOWS = [
  { name: 'vwap', fn: 'vwap', windowUs: 500_000 },
  { name: 'count', fn: 'count', windowUs: 60e6 },
  { name: 'high', fn: 'high', windowUs: 60e6 },
];
// It is long enough to show any trade that is in the state and should not be.
const LAST = { name: 'volume', fn: 'volume', last: 1000 };
const CONFIGURATION = {
  ...JSON_ONLY,
  // A refresh would bring a checkpoint forward.
  idle: { every: 'off' },
  features: [...WINDOWS.map(({ windowUs, ...rest }) => ({ ...rest, window: `${windowUs / 1000}ms` })), LAST],
};

const dayAhead = (number: number) =>
  trades(number, number + 1, 3).map((tick) => ({ ...tick, event_time_us: tick.event_time_us + DAY_US }));

const CHECKPOINTED = trades(0, 900, 3);
/** The released build rejects the ticks of S0 that follow the misdated one. The new rule would accept them. */
const AFTER_CHECKPOINT = [...trades(850, 960, 3), ...dayAhead(960), ...trades(961, 1020, 3)];
const REJECTED = trades(961, 1020, 3).filter(({ symbol }) => symbol === 'S0');
const BEFORE_UPGRADE = [...CHECKPOINTED, ...AFTER_CHECKPOINT];
/** Everything again, then new ticks, among which S1 has a misdated one and S0 reaches the next day. */
const AFTER_UPGRADE = [
  ...BEFORE_UPGRADE,
  ...trades(1020, 1051, 3),
  ...dayAhead(1051),
  ...trades(1052, 1110, 3),
  ...dayAhead(1110),
];

/** How far the last checkpoint in the state topic had read, as the released build spells it. */
async function checkpointedOffset(app: App) {
  const records = await readAll(app.addresses.brokers, `${app.name}.state`);
  const offsets = records.flatMap(
    ({ value }) => /"lineage":.*?"offset":(\d+)/.exec(String(value))?.[1] ?? [],
  );
  return Number(offsets.at(-1));
}

/** The kill has two seconds before the next checkpoint. A busy machine can miss that, and then starts again. */
async function killedAfterCheckpoint(newApp: (settings: typeof CONFIGURATION) => App) {
  for (let attempt = 0; attempt < 5; attempt++) {
    const app = newApp(CONFIGURATION);
    app.program = await releasedProgram();
    await app.createInput(1);
    await produceJson(app, CHECKPOINTED);
    const running = app.start(['run']);
    await running.ready();
    await running.until('a checkpoint', async () => (await checkpointedOffset(app)) === CHECKPOINTED.length);
    await produceJson(app, AFTER_CHECKPOINT);
    await running.until('the commits', () => app.isCaughtUp());
    await running.end('SIGKILL');
    if ((await checkpointedOffset(app)) === CHECKPOINTED.length) return app;
  }
  throw new Error('the released build always took a checkpoint before it was killed');
}

function recompute() {
  const oracle = new Oracle({ ...DEFAULT_SETTINGS, features: [...WINDOWS, LAST] }, '0.1.0');
  return [...BEFORE_UPGRADE, ...AFTER_UPGRADE].map((tick: any, offset) => {
    if (offset === BEFORE_UPGRADE.length) oracle.upgrade();
    return { tick, offset, ...oracle.push(tick), features: oracle.features(tick.symbol) };
  });
}

test.for(['its disk', 'the state topic alone'])(
  'the released build is killed between checkpoints, and this one carries on from %s',
  async (source, { newApp }) => {
    const app = await killedAfterCheckpoint(newApp);
    expect((await app.values('rejected')).map(({ reason }) => reason)).toEqual(REJECTED.map(() => 'too_old'));
    if (source !== 'its disk') await app.wipeState();

    app.program = PROGRAM;
    await produceJson(app, AFTER_UPGRADE);
    const running = app.start(['run']);
    await running.until('the commits', () => app.isCaughtUp());
    const url = await running.url();
    const lookUp = async ({ event_id }: { event_id: string }) =>
      (await fetch(`${url}/v1/symbols/S0/ids/${event_id}`)).status;
    expect(await Promise.all([...dayAhead(960), ...REJECTED].map(lookUp))).toEqual([
      200,
      ...REJECTED.map(() => 404),
    ]);
    running.signal('SIGTERM');
    const counts = countsIn(await running.succeeded());

    // Of S0's copies only the misdated tick's can still be recognised.
    expect(counts.duplicate).toBe(BEFORE_UPGRADE.filter(({ symbol }) => symbol !== 'S0').length + 1);
    const expected = recompute();
    const accepted = expected.filter(({ verdict }) => verdict === 'accepted');
    const rejected = expected.filter(({ verdict }) => verdict !== 'accepted' && verdict !== 'duplicate');
    expect(await app.values('clean')).toEqual(accepted.map(({ tick }) => tick));
    expect((await app.values('rejected')).map(({ offset, reason }) => [offset, reason])).toEqual(
      rejected.map(({ offset, verdict }) => [offset, verdict]),
    );
    const records: any[] = await app.values('features');
    expect(records.map(({ event_id, as_of_us }) => [event_id, as_of_us])).toEqual(
      accepted.map(({ tick, asOfUs }) => [tick.event_id, asOfUs]),
    );
    for (const [at, { tick, features }] of accepted.entries())
      expect(
        compareFeatures(features, (name) => records[at][name]),
        tick.event_id,
      ).toBeUndefined();
  },
);
