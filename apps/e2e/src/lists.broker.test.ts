import { readAll } from '@ticksieve/testkit';
import { expect } from 'vitest';
import { Findings } from './audit/findings';
import { compareWithMergedReplay } from './audit/merged-replay';
import { countsIn } from './harness/cli-process';
import { catchUp, cleanIds, produce, test, trades } from './test-support/fixtures';

const FIELDS = { symbol: 'data.*.s', event_id: 'data.*.i', price: 'data.*.p', qty: 'data.*.q' };
const JSON_OUTPUT = { output: { format: 'json' } };
const LISTS = { ...JSON_OUTPUT, input: { fields: { ...FIELDS, event_time_us: 'data.*.t' } } };
/** The last is longer than any batch. */
const LENGTHS = [1, 0, 40, 700, 5_000];

const short = ({ symbol, event_id, event_time_us, price, qty }: any) => ({
  s: symbol,
  i: event_id,
  t: event_time_us,
  p: price,
  q: qty,
});

/** The partitions take the trades in turn, so their lists overlap in time. Some trades are repeated, and some are bad. */
function listsOf(partitions: number, count: number) {
  const all = trades(0, count, 7).map(short);
  return Array.from({ length: partitions }, (_, partition) => {
    const own = all
      .filter((_, number) => number % partitions === partition)
      .flatMap((tick, at) =>
        at % 3001 === 9 ? [{ ...tick, p: 'x' }] : at % 50 === 0 ? [tick, tick] : [tick],
      );
    const messages: any[] = [];
    while (own.length > 0) {
      const data = own.splice(0, LENGTHS[(messages.length + partition) % LENGTHS.length]);
      messages.push({ partition, value: JSON.stringify({ data }) });
    }
    return messages;
  }).flat();
}

test.for([1, 3])(
  'lists in %i partitions give what replay gives, across a SIGKILL',
  async (partitions, { newApp }) => {
    const app = newApp(LISTS);
    await app.createInput(partitions);
    const messages = listsOf(partitions, 24_000);
    for (const message of messages) await produce(app, [message]);
    const report = await app.command(['check']);
    expect(report).toMatch(new RegExp(`sampled ${messages.length} records of \\S+ with \\d+ ticks`));
    expect(report.includes('run will repartition')).toBe(partitions > 1);

    const running = app.start(['run'], { commit: { every: '1ms', minInterval: '0s' } });
    await running.until('a commit', async () => (await app.offsets()).some(({ committed }) => committed > 0));
    await running.end('SIGKILL');
    await app.catchUp();
    const findings = new Findings();
    await compareWithMergedReplay(app, findings);
    expect(findings.examples).toEqual([]);
    const rejected = await app.values('rejected');
    expect(rejected.length).toBeGreaterThan(5);
    for (const { value, index } of rejected as any[]) expect(JSON.parse(value).data[index].p).toBe('x');
    if (partitions === 1) return;

    const forwarded = await readAll(app.addresses.brokers, `${app.name}.repartition`);
    const bytesOf = (records: any[]) => records.reduce((sum, { value }) => sum + value.length, 0);
    expect(bytesOf(forwarded)).toBeLessThan(8 * partitions * bytesOf(messages));
  },
);

test('one long list on the wrong partition is a stray, and stops nothing', async ({ newApp }) => {
  const app = newApp({ ...LISTS, input: { ...LISTS.input, partitioner: 'murmur2' } });
  await app.createInput(2);
  const list = (from: number, to: number) => JSON.stringify({ data: trades(from, to, 1).map(short) });
  const sound = Array.from({ length: 10 }, (_, at) => ({ partition: 0, value: list(at, at + 1) }));
  await produce(app, [...sound, { partition: 1, value: list(10, 210) }]);
  expect(await app.command(['check'])).toContain('200 of them would be rejected as misrouted');
  expect(await catchUp(app)).toMatchObject({ accepted: 10, misrouted: 200 });
});

test.for([false, true])(
  'a redriven element is judged alone, at its first timestamp, with repartition: %s',
  async (repartition, { newApp }) => {
    const fields = { ...FIELDS, side: 'data.*.d', source: '$key', event_time: '$timestamp' };
    const app = newApp({ ...JSON_OUTPUT, input: { fields, partitioner: 'murmur2', repartition } });
    await app.createInput(2);
    const sound = trades(0, 30, 1).map(short);
    const data = [...sound, { ...sound[0], i: 'odd', d: 'bought' }, { ...sound[0], s: 'S3', i: 'other' }];
    const timestamp = Date.now() - 60_000;
    // murmur2 puts S0 on partition 0 and S3 on partition 1.
    await produce(app, [
      { key: 'venue', partition: 0, timestamp: `${timestamp}`, value: JSON.stringify({ data }) },
    ]);
    expect(await catchUp(app)).toMatchObject({ read: 32, accepted: repartition ? 31 : 30, invalid: 1 });
    expect((await app.values('rejected')).map(({ index }) => index)).toEqual(repartition ? [30] : [30, 31]);

    const mended = { input: { values: { side: { bought: 'BUY' } } } };
    const [sent] = Object.values(countsIn(await app.command(['redrive'], mended)));
    expect(await catchUp(app, mended)).toMatchObject({ read: sent, accepted: sent });
    expect(await cleanIds(app)).toEqual(data.map(({ i }) => i).sort());
    for (const tick of await app.values('clean'))
      expect(tick).toMatchObject({ source: 'venue', event_time_us: timestamp * 1000 });

    const renamed = { input: { fields: { ...fields, event_id: 'data.*.q' } } };
    expect((await app.start(['run', '--until-caught-up'], renamed).ended).stderr).toContain('event_id');
  },
);

test('preload, publish and run choose alike among the entries of one topic', async ({ newApp }) => {
  const app = newApp({
    ...JSON_OUTPUT,
    inputs: [
      {
        when: "e == 'book'",
        fields: { event_time_us: 't', bid: 'b', ask: 'a' },
        constants: { kind: 'QUOTE' },
      },
      { when: "e == 'trade'", fields: LISTS.input.fields },
    ],
  });
  await app.createInput(1);
  const ticks = trades(0, 6, 1).map(short);
  const list = (...data: unknown[]) => JSON.stringify({ e: 'trade', data });
  const book = JSON.stringify({ e: 'book', symbol: ticks[0].s, t: ticks[0].t, b: 1, a: 2 });
  await app.command(['preload', app.write('jsonl', list(ticks[0], ticks[1]))]);
  const lines = [book, '{"e":"pong"}', list(ticks[1], { ...ticks[2], p: 'x' }, ticks[3])];
  await app.command(['publish', app.write('jsonl', lines.join('\n'))]);
  for (const value of ['{"e":"pong"}', book, list(ticks[0], ticks[3], ticks[4])])
    await produce(app, [{ partition: 0, value }]);
  await app.catchUp();
  const clean = await app.values('clean');
  expect(clean.map(({ kind, event_id }) => event_id ?? kind)).toEqual([
    'QUOTE',
    ticks[3].i,
    'QUOTE',
    ticks[4].i,
  ]);
  expect(await app.values('rejected')).toMatchObject([{ value: lines[2], offset: 3, index: 1 }]);
});
