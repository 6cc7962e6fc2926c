import { expect } from 'vitest';
import type { App } from './harness/app';
import { PROGRAM } from './harness/cli-process';
import { releasedProgram } from './harness/released-program';
import { catchUp, JSON_ONLY, jsonLines, produce, produceJson, test, trades } from './test-support/fixtures';

const feed = (from: number, to: number) =>
  trades(from, to).map((tick) => ({ ...tick, other_id: `x${tick.event_id}`, same_id: tick.event_id }));
const mapped = (fields: object) => ({ input: { fields } });

/** They lack a time, so they point at the mapping. */
const produceJunk = (app: App, count: number) =>
  produce(
    app,
    Array.from({ length: count }, () => ({ key: 'S0', value: '{"symbol":"S0"}' })),
  );

async function stop(app: App, changes?: object) {
  const { status, stderr } = await app.start(['run', '--until-caught-up'], { ...changes }).ended;
  expect(status, stderr).toBe(2);
  return stderr.slice(stderr.lastIndexOf('ticksieve: '));
}

test('a mapping that changes identities is refused, and one that keeps them is not', async ({ newApp }) => {
  const app = newApp(JSON_ONLY);
  await app.createInput(2);
  await produceJson(
    app,
    feed(0, 200).filter(({ symbol }) => symbol === 'S0'),
  );
  // The ticks lie further back than a sample of the input reaches.
  await produceJunk(app, 4200);
  await app.catchUp();
  await produceJunk(app, 30);

  const [id, checked] = await Promise.all([
    stop(app, mapped({ event_id: 'other_id' })),
    app.start(['check'], { input: { constants: { source: 'X' } } }).ended,
  ]);
  expect(id).toMatch(/changes the event_id .* "t(\d+)" to "xt\1"/);
  expect(checked).toMatchObject({ status: 1, stdout: expect.stringMatching(/^problem .*the source/m) });

  // The junk at the head does not count against a mapping that reads the recent ticks.
  const same = mapped({ event_id: 'same_id' });
  expect(await catchUp(app, same)).toMatchObject({ rejected: 30 });
  await produceJson(app, feed(0, 250));
  expect(await catchUp(app, same)).toMatchObject({ accepted: 233, duplicate: 17 });
});

test('a mapping may follow a renamed id, and a wrong one in between hides nothing', async ({ newApp }) => {
  const app = newApp(JSON_ONLY);
  await app.createInput(2);
  await produceJson(app, feed(0, 100));
  await app.catchUp();
  const renamed = mapped({ event_id: 'trade_id' });
  expect(await stop(app, renamed)).toMatch(/changes the event_id .* to none/);

  // This one reads no tick, so it is adopted, and then blamed each time.
  await app.catchUp(mapped({ event_time: 'nowhere' }));
  const copies = trades(0, 400).filter(({ symbol }) => symbol === 'S0');
  await produceJson(
    app,
    copies.map(({ event_id, ...rest }) => ({ ...rest, trade_id: event_id })),
  );
  expect(await stop(app, mapped({ event_time: 'nowhere' }))).toMatch(/does not fit the input settings/);
  expect(await stop(app, mapped({ event_id: 'other_id' }))).toMatch(/changes the event_id/);

  expect(await catchUp(app, renamed)).toMatchObject({ accepted: 25, duplicate: 9 });
});

test.for(['this build', 'the released build', 'publish'])(
  'junk at the head of a restart stops nothing, after ticks from %s',
  async (origin, { newApp }) => {
    const app = newApp(JSON_ONLY);
    if (origin === 'the released build') app.program = await releasedProgram();
    await app.createInput(2);
    const ticks = trades(0, 1200).filter(({ symbol }) => symbol === 'S1');
    if (origin === 'publish') await app.command(['publish', app.write('jsonl', jsonLines(ticks))]);
    else await produceJson(app, ticks);
    await app.catchUp();

    app.program = PROGRAM;
    await produceJunk(app, 40);
    expect(await catchUp(app)).toMatchObject({ read: 40, rejected: 40 });
  },
);
