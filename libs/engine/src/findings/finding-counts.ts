import { PageType } from '../state/format';
import type { PageWriter } from '../state/page-writer';
import type { Pager } from '../state/pager';
import type { Work } from '../work';

/**
 * A symbol's row. `Held` is 1 where it has any raised alert or reported gap, even one that the present settings
 * do not count. The times are those of the newest that count.
 */
export const Row = { Held: 0, Alerts: 1, AlertUs: 2, Gaps: 3, GapUs: 4 } as const;
export const ROW_CELLS = 5;

const RULES_KEY = 'a.rules';
const PAGES_AT_ONCE = 1024;

/**
 * How many raised alerts and open gaps each symbol's snapshot has, so that they can be totalled and ranked without
 * reading symbols. A page of the directory has a block of rows only while one of its symbols has a finding.
 *
 *   page | for each held row: its place in the block | alerts | time | gaps | time |
 */
export class FindingCounts {
  /** Says which settings the rows were counted under. Undefined for state that has never been counted. */
  rules: string | undefined;
  #storedRules: string | undefined;
  readonly #blocks = new Map<number, Float64Array>();
  readonly #dirty = new Set<number>();
  readonly #pager: Pager;
  readonly #blockRows: number;

  constructor(pager: Pager) {
    this.#pager = pager;
    this.#blockRows = pager.limits.symbolsPerPage;
  }

  get bytes(): number {
    return 8 * ROW_CELLS * this.#blockRows * this.#blocks.size;
  }

  *open(symbols: number): Work<void> {
    if (symbols === 0) return;
    const pager = this.#pager;
    pager.wantIfStored(RULES_KEY, PageType.Findings, (page) => {
      this.rules = this.#storedRules = page.text();
    });
    for (let number = 0; number * this.#blockRows < symbols; number++) {
      pager.wantIfStored(keyOf(number), PageType.Findings, (page) => {
        while (page.remaining > 0) {
          const block = this.#blocks.get(number) ?? this.#addBlock(number);
          const at = page.count(this.#blockRows - 1) * ROW_CELLS;
          block[at + Row.Held] = 1;
          page.doubles(block, at + Row.Alerts, ROW_CELLS - 1);
        }
      });
      if (number % PAGES_AT_ONCE === 0) yield* pager.load();
    }
    yield* pager.load();
  }

  set(symbol: number, row: Float64Array): void {
    const number = Math.floor(symbol / this.#blockRows);
    const block = this.#blocks.get(number) ?? (row[Row.Held] === 1 ? this.#addBlock(number) : undefined);
    const at = (symbol % this.#blockRows) * ROW_CELLS;
    if (block === undefined || row.every((cell, index) => cell === block[at + index])) return;
    block.set(row, at);
    this.#dirty.add(number);
  }

  forEachHeld(visit: (symbol: number, cells: Float64Array, at: number) => void): void {
    for (const [number, block] of this.#blocks) {
      for (let place = 0; place < this.#blockRows; place++) {
        const at = place * ROW_CELLS;
        if (block[at + Row.Held] === 1) visit(number * this.#blockRows + place, block, at);
      }
    }
  }

  /** An empty block's page is written and not deleted, since a store that has missed a deletion would bring it back. */
  save(out: PageWriter): void {
    for (const number of this.#dirty) {
      const block = this.#blocks.get(number) as Float64Array;
      out.begin(PageType.Findings);
      for (let place = 0; place < this.#blockRows; place++) {
        if (block[place * ROW_CELLS + Row.Held] === 0) continue;
        out.int(place);
        out.doubles(block, place * ROW_CELLS + Row.Alerts, ROW_CELLS - 1);
      }
      out.end(keyOf(number));
      if (block.every((cell) => cell === 0)) this.#blocks.delete(number);
    }
    this.#dirty.clear();
    if (this.rules === undefined || this.rules === this.#storedRules) return;
    out.begin(PageType.Findings);
    out.text((this.#storedRules = this.rules));
    out.end(RULES_KEY);
  }

  #addBlock(number: number): Float64Array {
    const block = new Float64Array(this.#blockRows * ROW_CELLS);
    this.#blocks.set(number, block);
    return block;
  }
}

const keyOf = (block: number): string => `a${block.toString(36)}`;
