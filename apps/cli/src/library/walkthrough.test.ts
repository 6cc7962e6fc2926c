import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { openSieve, type SieveEvent, type Tick } from './index';
import { blocksOf, readPage, rowsOf, sectionsOf } from './test-support/markdown';

const numberIn = (cell: string | undefined) => (cell ? Number(cell) : undefined);

function describeEvent(event: SieveEvent): string {
  if (event.type === 'gap') return `gap ${event.from_seq} ${event.to_seq}`;
  return 'seq' in event ? `${event.type} ${event.seq}` : `${event.type} ${event.alert} ${event.value}`;
}

const examples = ['walkthrough.md', 'features.md']
  .flatMap((page) => sectionsOf(readPage(page)))
  .filter(([, section]) => section.includes('```text\ntime '));

test.each(examples)('%s', async (_, section) => {
  const options = parse(blocksOf(section, 'yaml')[0]);
  const sieve = await openSieve(options);
  const rows = rowsOf(blocksOf(section, 'text')[0]);
  expect(rows.length).toBeGreaterThan(3);
  for (const { time, kind, id, seq, price, qty, note, ...shown } of rows) {
    const result = sieve.push({
      symbol: 'ACME',
      event_time_us: Math.round(Number(time) * 1e6),
      kind: kind as Tick['kind'],
      event_id: id,
      seq: numberIn(seq),
      price: numberIn(price),
      qty: numberIn(qty),
    });
    const values: Record<string, unknown> = {
      verdict: result.verdict,
      events: result.events.map(describeEvent).join(', '),
      ...(result.verdict === 'accepted' && { as_of: result.as_of_us / 1e6, ...result.features }),
    };
    const expected = { events: '', ...shown };
    const cells = Object.keys(expected).map((column) => [
      column,
      column in values ? String(values[column]) : '',
    ]);
    expect(Object.fromEntries(cells), `at ${time}: ${note}`).toEqual(expected);
  }
});
