import type { ReadRecord } from '@ticksieve/testkit';
import type { App } from '../harness/app';
import type { Findings } from './findings';

const SCHEMA_ID_BYTES = 5;

/** Key, value and headers, byte for byte. */
export function wholeRecord({ key, value, headers }: ReadRecord): string {
  const parts = [key, value, ...headers.flatMap((header) => [Buffer.from(header.key), header.value])];
  return parts.map((part) => part?.toString('latin1') ?? 'null').join('|');
}

/** The Avro features records that ticks caused, without the schema id, which differs between subjects. */
async function tickFeatures(app: App, partition: number): Promise<string[]> {
  const bodies: string[] = [];
  for (const record of await app.records('features', partition)) {
    const value = record.value as Buffer;
    if ((await app.decoder.decode(value)).cause === 'tick')
      bodies.push(value.toString('latin1', SCHEMA_ID_BYTES));
  }
  return bodies;
}

/** Runs a second app over the same input, undisturbed, and holds the first one's outputs to it bit for bit. */
export async function compareWithUndisturbed(app: App, findings: Findings): Promise<void> {
  const twin = app.twin();
  try {
    await twin.catchUp();
    for (const partition of (await app.offsets()).keys()) {
      const [expectedClean, clean] = await Promise.all(
        [twin, app].map((each) => each.records('clean', partition)),
      );
      findings.compare(
        `clean ${partition}, undisturbed`,
        expectedClean.map(wholeRecord),
        clean.map(wholeRecord),
      );
      const [expected, actual] = await Promise.all([twin, app].map((each) => tickFeatures(each, partition)));
      findings.compare(`features ${partition}, undisturbed`, expected, actual);
      findings.count('clean records against an undisturbed run', expectedClean.length);
      findings.count('features records against it', expected.length);
    }
  } finally {
    await twin.dispose();
  }
}
