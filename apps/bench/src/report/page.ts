import type { Row } from '../suite';
import { shownColumns } from './columns';
import { markdownTable } from './markdown';
import { tablesOf, type ResultsFile } from './results-file';
import { targetRows } from './targets';

const SLOT = /(<!-- table: (\w+) -->\n)[^]*?(<!-- end -->)/g;

/** Suites that ran on the same day, machine and Node share a row. */
function conditionRows(suites: ResultsFile['suites']): Row[] {
  const rows = new Map<string, Row & { suites: string }>();
  for (const [suite, { date, machine, node, options }] of Object.entries(suites)) {
    const key = [date, machine, node].join();
    const names = [rows.get(key)?.suites, options ? `${suite} (\`${options}\`)` : suite];
    rows.set(key, { date, machine, node, suites: names.filter(Boolean).join(', ') });
  }
  return [...rows.values()];
}

/** Fills each marked place of a page with its table. A table that the results lack is shown as not measured. */
export function fillTables(page: string, { suites }: ResultsFile): string {
  if (Object.values(suites).some(({ toy }) => toy))
    throw new Error('Figures at toy size are not for the docs.');
  const tables = {
    ...tablesOf(suites),
    targets: targetRows(tablesOf(suites)).filter(({ measured }) => measured !== null),
    conditions: conditionRows(suites),
  };
  const byName = new Map(Object.entries(tables));
  return page.replaceAll(SLOT, (_, opening: string, name: string, closing: string) => {
    const rows = byName.get(name)?.map((row) => shownColumns(name, row));
    return `${opening}\n${rows?.length ? markdownTable(rows) : 'Not measured.'}\n\n${closing}`;
  });
}
