import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { App, Role } from '../harness/app';
import type { Decoded } from '../harness/value-decoder';
import type { Findings } from './findings';

/** What is compared of each output. A replay's clean records are standard ticks, and its rejections name files. */
const COMPARED: Record<Exclude<Role, 'input' | 'bars' | 'latest'>, (records: Decoded[]) => string[]> = {
  clean: (records) => records.map(({ event_id }) => String(event_id)).sort(),
  rejected: (records) => records.map(({ reason }) => String(reason)).sort(),
  features: causedByTicks,
  events: causedByTicks,
};

/** Holds the committed outputs of an app with JSON input to `replay --merge` over the input's partitions. */
export async function compareWithMergedReplay(app: App, findings: Findings): Promise<void> {
  const files: string[] = [];
  for (const partition of (await app.offsets()).keys()) {
    const records = await app.records('input', partition);
    files.push(app.write('jsonl', records.map(({ value }) => `${value}\n`).join('')));
    findings.count('input records', records.length);
  }
  const out = join(app.dir, 'merged');
  await app.command(['replay', '--merge', ...files, '--out', out]);
  for (const [role, compared] of Object.entries(COMPARED)) {
    const lines = (await readFile(join(out, `${role}.jsonl`), 'utf8')).split('\n').filter(Boolean);
    const expected = compared(lines.map((line) => JSON.parse(line) as Decoded));
    findings.compare(`${role}, replayed`, expected, compared(await app.values(role as Role)));
    findings.count(`${role} records against replay --merge`, expected.length);
  }
}

/** Whole records, in order within each symbol. */
function causedByTicks(records: Decoded[]): string[] {
  const bySymbol = new Map<unknown, string[]>();
  for (const record of records.filter(({ cause }) => cause !== 'idle')) {
    const fields = Object.entries(record).filter(([, value]) => value !== null);
    if (!bySymbol.has(record.symbol)) bySymbol.set(record.symbol, []);
    bySymbol.get(record.symbol)?.push(
      fields
        .map(([name, value]) => `${name}=${value}`)
        .sort()
        .join(' '),
    );
  }
  return [...bySymbol.keys()].sort().flatMap((symbol) => bySymbol.get(symbol) ?? []);
}
