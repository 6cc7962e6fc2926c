import { encodeText, viewOf } from '../bytes';
import type { Alerts } from '../features/alerts';
import type { Plan } from '../features/plan';
import { hashBytes } from '../hash';
import { PageType } from '../pages/format';
import { PageReader } from '../pages/page-reader';
import type { PageWriter } from '../pages/page-writer';
import type { StoredPage, Work } from '../work';
import type { Forest, LogLayout } from '../windows/layout';
import { StoredLog, writeLog } from '../windows/log-pages';
import { eachNode } from '../windows/nodes';
import { wantLeaves } from '../windows/spill';
import { TradeLog } from '../windows/trade-log';
import { saveNodes } from '../windows/tree-pages';
import { Cell, SCALAR_CELLS } from './cells';
import type { SymbolState } from './symbol-state';

interface Arrival {
  readonly state: SymbolState;
  readonly logs: StoredLog[];
  readonly samePlan: boolean;
}

/*
 *   | plan's hash (8 bytes) | scalar cells | ordinal | clock's key | raised alerts | sequences | trade log | quote log |
 *
 * Each log starts with a byte that says whether there is one.
 */
export class SymbolPages {
  readonly #planHash: readonly number[];
  readonly #plan: Plan;
  readonly #forest: Forest;
  readonly #alerts: Alerts;

  constructor(plan: Plan, forest: Forest, alerts: Alerts) {
    const signature = encodeText(plan.signature);
    this.#planHash = [1, 0x5bd1e995].map((seed) => hashBytes(seed, viewOf(signature), 0, signature.length));
    this.#plan = plan;
    this.#forest = forest;
    this.#alerts = alerts;
  }

  save(state: SymbolState, out: PageWriter): void {
    out.begin(PageType.Symbol);
    for (const word of this.#planHash) out.int(word);
    out.doubles(state.cells, 0, SCALAR_CELLS);
    out.int(state.ordinal);
    out.int(state.clockKey.length);
    for (const word of state.clockKey) out.int(word);
    const raised = this.#alerts.raised(state.cells);
    out.int(raised.length);
    for (const name of raised) out.text(name);
    state.sequences.write(out);
    for (const log of [state.trades, state.quotes]) {
      out.byte(log === undefined ? 0 : 1);
      if (log !== undefined) writeLog(log, out);
    }
    out.end(keyOf(state));
    state.sequences.savePages(out);
    for (const log of state.logs) saveNodes(log, out);
  }

  /** Fills new states from the store. `migrated` is told of each that was written under another plan. */
  *load(states: readonly SymbolState[], migrated: (state: SymbolState) => void): Work<void> {
    const { pager } = this.#forest;
    const arrivals: Arrival[] = [];
    for (const state of states)
      pager.want(keyOf(state), (stored) => arrivals.push(this.#read(state, stored)));
    yield* pager.load();
    for (const { state, logs, samePlan } of arrivals) {
      for (const stored of logs) {
        const { log } = stored;
        stored.link();
        if (log.windows.length === 0) {
          eachNode(log.root, (node) => log.discard(node));
        } else if (samePlan) {
          stored.resume();
        } else {
          wantLeaves(log, log.first, undefined);
          yield* pager.load();
          stored.migrate();
        }
      }
      state.covered = state.logs.every(({ windows }) => windows.every(({ covered }) => covered));
      if (!samePlan) migrated(state);
    }
  }

  #read(state: SymbolState, stored: StoredPage): Arrival {
    const page = new PageReader(keyOf(state), stored, PageType.Symbol);
    const samePlan = this.#planHash.map((word) => page.int() === word).every(Boolean);
    page.doubles(state.cells, 0, SCALAR_CELLS);
    state.ordinal = page.int();
    for (let left = page.count(); left > 0; left--) state.clockKey.push(page.int());
    this.#alerts.restore(
      state.cells,
      Array.from({ length: page.count() }, () => page.text()),
    );
    state.sequences.read(page);
    const logs = [
      this.#readLog(state, state.trades, this.#plan.trades, page),
      this.#readLog(state, state.quotes, this.#plan.quotes, page),
    ];
    return { state, samePlan, logs: logs.filter((log) => log !== undefined) };
  }

  #readLog(
    state: SymbolState,
    log: TradeLog | undefined,
    layout: LogLayout,
    page: PageReader,
  ): StoredLog | undefined {
    // A log that the plan no longer has is still read, in order to delete its pages.
    if (page.byte() !== 0)
      return new StoredLog(log ?? new TradeLog(this.#forest, layout, state.symbol, state.cells), page);
    if (log === undefined) return undefined;
    log.droppedUs = state.cells[Cell.Clock];
    for (const window of log.windows) window.covered = log.droppedUs === -Infinity;
    return undefined;
  }
}

const keyOf = ({ symbol }: SymbolState): string => `s${symbol.toString(36)}`;
