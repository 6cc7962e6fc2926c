import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect } from 'vitest';
import { expectedOf, expectFeatures, MAPPING_CASES } from '../../cli/src/test-support/cases';
import { processingSettings } from './demo/user-file';
import type { App } from './harness/app';
import { catchUp, produce, test, tickFeatures } from './test-support/fixtures';

const linesOf = (file: string) => readFileSync(file, 'utf8').trimEnd().split('\n');

/** As a feed handler would pass on a venue's messages: untouched, and with no key. */
async function produceRaw(app: App, lines: string[]) {
  await app.createInput(1);
  await produce(
    app,
    lines.map((value) => ({ value })),
  );
}

for (const dir of MAPPING_CASES) {
  const expected = expectedOf(dir);
  const file = join(dir, expected.inputs[0]);
  const settings = () => processingSettings(join(dir, 'config.yaml'));
  const publish = ['publish', file, '--partitions', '1'];
  const raw = file.endsWith('.jsonl');

  if (!expected.refused) {
    test(`${basename(dir)} gives its verdicts and features through a topic`, async ({ newApp }) => {
      const app = newApp(await settings());
      await (raw ? produceRaw(app, linesOf(file)) : app.command(publish));
      const { read, accepted, duplicate, skipped } = expected.summary;
      expect(await catchUp(app)).toMatchObject({ read, accepted, duplicate, skipped, rejected: 0 });
      const [features, clean] = await Promise.all([tickFeatures(app), app.records('clean')]);
      expectFeatures(features, expected);
      expect(clean).toHaveLength(accepted);
    });
    continue;
  }

  test(`${basename(dir)} stops the job`, async ({ newApp }) => {
    const app = newApp(await settings());
    // The first record is a sound tick, after which no record stops `run`.
    if (raw) await produceRaw(app, linesOf(file).slice(1));
    expect(await app.start(raw ? ['run', '--until-caught-up'] : publish).ended).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(expected.refused),
    });
  });

  if (raw) {
    test(`${basename(dir)} is rejected after a sound tick`, async ({ newApp }) => {
      const app = newApp(await settings());
      await produceRaw(app, linesOf(file).slice(0, 2));
      expect(await catchUp(app)).toMatchObject({ accepted: 1, rejected: 1 });
      expect(await app.values('rejected')).toMatchObject([
        { reason: 'invalid', detail: expect.stringContaining(expected.refused) },
      ]);
    });
  }
}
