import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { processingSettings } from './demo/user-file';
import { countsIn } from './harness/cli-process';
import { catchUp, parseLines, replay, START_US, test, tickFeatures } from './test-support/fixtures';

const CASES = '../shared/cases';

for (const name of [
  'core/real-two-connections',
  'feeds/real-a-shares',
  'feeds/real-no-ids',
  'feeds/real-quotes',
  'feeds/every-feature',
]) {
  test(`${name} gives replay's features through publish and run`, async ({ newApp, skip }) => {
    const dir = join(CASES, name);
    skip(!existsSync(dir), `${CASES} is not here`);
    const { inputs, summary } = JSON.parse(readFileSync(join(dir, 'expected.json'), 'utf8'));
    const files = inputs.map((input: string) => join(dir, input));
    const app = newApp(await processingSettings(join(dir, 'config.yaml')));

    const [expected] = await Promise.all([
      replay(app, files),
      app.command(['publish', ...files, '--partitions', '3']),
    ]);
    expect(await catchUp(app)).toMatchObject({
      accepted: summary.accepted,
      duplicate: summary.duplicate,
      ...summary.rejected,
    });
    expect(await app.records('clean')).toHaveLength(summary.accepted);
    expect(await tickFeatures(app)).toEqual(expected.features);
  });
}

test('a file with skipped rows, bad rows, a key and arrival times gets the same verdicts on Kafka', async ({
  newApp,
}) => {
  const app = newApp({
    input: {
      skip: { type: ['order'] },
      fields: { arrival_time: 'seen' },
      timeUnit: 'us',
      partitioner: 'crc32',
    },
    dedup: { key: ['desk', 'ticket'] },
  });
  const at = (seconds: number) => START_US + seconds * 1e6;
  const file = app.write(
    'csv',
    [
      'symbol,event_time,seen,seq,type,desk,ticket,price,qty',
      `IBM,${at(0)},${at(0)},1,trade,a,1,10,1`,
      `IBM,${at(1)},${at(1)},2,order,a,2,10,1`,
      `IBM,${at(2)},${at(2)},3,trade,b,1,11,2`,
      `IBM,${at(2)},${at(2)},3,trade,b,1,11,2`,
      `IBM,${at(3)},${at(3)},4,trade,b,2,eleven,2`,
      `IBM,${at(60)},${at(4)},5,trade,b,3,11,2`,
      `IBM,${at(5)},${at(5)},6,trade,b,4,12,3`,
      `IBM,${at(9)},${at(9)},7,trade,b,5,13,4`,
      `000001,${at(0)},${at(0)},1,trade,a,1,10,1`,
    ].join('\n'),
  );

  const [expected, published] = await Promise.all([
    replay(app, [file]),
    app.command(['publish', file, '--partitions', '5']),
  ]);
  expect(countsIn(published)).toMatchObject({ read: 9, skipped: 1, invalid: 1 });
  expect(published).toMatch(/:6: price.*eleven/);
  expect(await catchUp(app)).toMatchObject({ accepted: 5, duplicate: 1, future: 1 });
  expect(await tickFeatures(app)).toEqual(expected.features);

  const [events, rejected] = await Promise.all(
    ['events', 'rejected'].map(async (topic) => parseLines(await app.command(['tail', topic]))),
  );
  expect(expected.events).toMatchObject([{ type: 'gap', from_seq: 4, to_seq: 5 }]);
  expect(events).toMatchObject(expected.events);
  expect(rejected.map(({ reason }) => reason).sort()).toEqual(['future', 'invalid']);
  expect(rejected.find(({ reason }) => reason === 'invalid')).toMatchObject({
    topic: file,
    offset: 6,
    value: expect.stringContaining('b,2,eleven,2'),
  });
});
