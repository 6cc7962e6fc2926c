import { PageType } from './pages/format';
import { PageReader } from './pages/page-reader';
import type { PageWriter } from './pages/page-writer';
import type { Pager } from './pages/pager';
import type { Totals } from './parts';
import type { Directory } from './symbols/directory';
import type { Work } from './work';

/*   | symbols | newest event time | unmatched amendments |   */
const KEY = 'root';
const DIRECTORY_PAGES_AT_ONCE = 1024;

/** Fills the directory and returns the totals. An empty store has neither. */
export function* loadRoot(pager: Pager, directory: Directory): Work<Totals> {
  const [stored] = yield [KEY];
  if (stored === undefined) return { newestEventUs: -Infinity, unmatchedAmendments: 0 };
  const root = new PageReader(KEY, stored, PageType.Root);
  const symbols = root.count(2 ** 31 - 1);
  for (let page = 0; page * pager.limits.symbolsPerPage < symbols; page++) {
    directory.wantPage(page);
    if (page % DIRECTORY_PAGES_AT_ONCE === 0) yield* pager.load();
  }
  yield* pager.load();
  root.expect(directory.count === symbols, 'the directory has another number of symbols');
  return { newestEventUs: root.double(), unmatchedAmendments: root.double() };
}

export function saveRoot(out: PageWriter, directory: Directory, totals: Totals): void {
  out.begin(PageType.Root);
  out.int(directory.count);
  out.double(totals.newestEventUs);
  out.double(totals.unmatchedAmendments);
  out.end(KEY);
}
