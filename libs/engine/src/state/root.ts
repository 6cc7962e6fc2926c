import type { Work } from '../work';
import { PageType } from './format';
import type { PageWriter } from './page-writer';
import type { Pager } from './pager';

/** The page from which all others are found. */
export interface Root {
  /** How many numbers the directory has given out. */
  readonly symbols: number;
  readonly newestEventUs: number;
  readonly unmatchedAmendments: number;
  /** The journal page from which entries may be newer than their symbols' snapshots, or Infinity. */
  readonly replayFromPage: number;
  /** The horizon under which those entries were accepted. */
  readonly horizonUs: number;
  /** How many models of packed snapshots there are. */
  readonly models: number;
  readonly retiredSymbols: number;
  /** No symbol's silence counts from before this wall time. NaN after an upgrade. */
  readonly silenceFromUs: number;
  /** A hash of the settings under which symbols were found to need no sweep. The page omits it before any sweep. */
  readonly sweptUnder?: number;
}

const KEY = 'root';
const EMPTY: Root = {
  symbols: 0,
  newestEventUs: -Infinity,
  unmatchedAmendments: 0,
  replayFromPage: Infinity,
  horizonUs: Infinity,
  models: 0,
  retiredSymbols: 0,
  silenceFromUs: -Infinity,
};

export function* loadRoot(pager: Pager): Work<Root> {
  let root = EMPTY;
  pager.wantIfStored(KEY, PageType.Root, (page) => {
    root = {
      symbols: page.count(2 ** 31 - 1),
      newestEventUs: page.double(),
      unmatchedAmendments: page.double(),
      replayFromPage: page.double(),
      horizonUs: page.double(),
      models: page.byte(),
      retiredSymbols: page.whole(),
      silenceFromUs: page.double(),
      sweptUnder: page.remaining > 0 ? page.int() : undefined,
    };
  });
  yield* pager.load();
  return root;
}

export function saveRoot(out: PageWriter, root: Root): void {
  out.begin(PageType.Root);
  out.int(root.symbols);
  out.double(root.newestEventUs);
  out.double(root.unmatchedAmendments);
  out.double(root.replayFromPage);
  out.double(root.horizonUs);
  out.byte(root.models);
  out.double(root.retiredSymbols);
  out.double(root.silenceFromUs);
  if (root.sweptUnder !== undefined) out.int(root.sweptUnder);
  out.end(KEY);
}
