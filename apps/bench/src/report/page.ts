import { markdownTable } from './markdown';
import { tablesOf, type ResultsFile } from './results-file';
import { targetRows } from './targets';

const SLOT = /(<!-- table: (\w+) -->\n)[^]*?(<!-- end -->)/g;

/** Fills each marked place of a page with its table. A table that the results lack is shown as not measured. */
export function fillTables(page: string, { suites }: ResultsFile): string {
  const results = Object.entries(suites);
  if (results.some(([, { toy }]) => toy)) throw new Error('Figures at toy size are not for the docs.');
  const tables = {
    ...tablesOf(suites),
    targets: targetRows(tablesOf(suites)),
    conditions: results.map(([suite, { date, machine, node, options, seconds }]) => ({
      suite,
      date,
      machine,
      node,
      ...(options && { options }),
      tookSeconds: seconds,
    })),
  };
  const byName = new Map(Object.entries(tables));
  return page.replaceAll(SLOT, (_, opening: string, name: string, closing: string) => {
    const rows = byName.get(name);
    return `${opening}\n${rows?.length ? markdownTable(rows) : 'Not measured.'}\n\n${closing}`;
  });
}
