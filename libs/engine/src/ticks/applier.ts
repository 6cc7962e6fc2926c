import type { Parts } from '../parts';
import type { Results } from '../results';
import { MAX_SOURCES } from '../sequence/sequences';
import { Moment } from '../sequence/moment';
import { Cell } from '../symbols/cells';
import { Fact, FACTS } from '../symbols/directory';
import type { SymbolState } from '../symbols/symbol-state';
import { TextCache } from '../text-cache';
import { Kind, Verdict, type TickBatch } from '../tick/batch';
import { wantLeavesFor } from '../windows/spill';
import { TAG_ORDINAL, Trade, TradeDraft } from '../windows/trade';
import { Amender } from './amender';
import { NO_SYMBOL, type Intake } from './intake';
import { Judge } from './judge';

/** Shared by all engines of a thread. */
const texts = new TextCache();

/** Judges a batch's rows in order and applies those that are new. It does no I/O, and stops where it would need some. */
export class Applier {
  readonly #parts: Parts;
  readonly #intake: Intake;
  readonly #judge: Judge;
  readonly #amender: Amender;
  readonly #moment: Moment;
  readonly #draft = new TradeDraft();
  readonly #maskedCells: Float64Array;

  constructor(parts: Parts, intake: Intake) {
    this.#parts = parts;
    this.#intake = intake;
    this.#judge = new Judge(parts);
    this.#amender = new Amender(parts, this.#judge);
    this.#moment = new Moment(parts.settings);
    this.#maskedCells = new Float64Array(parts.plan.cells);
  }

  /** Returns the row at which it stopped for spilled leaves, which are then wanted, or `to`. */
  apply(batch: TickBatch, results: Results, from: number, to: number, nowUs: number): number {
    this.#moment.wallUs = nowUs;
    this.#moment.events = results.events;
    for (let row = from; row < to; row++) {
      if (this.#intake.symbols[row] === NO_SYMBOL) continue;
      const state = this.#intake.stateOf(row);
      if (batch.verdict[row] === Verdict.Skipped) {
        this.#seeSkipped(batch, row, state);
      } else if (this.#judge.isNew(batch, row, state) && this.#sourceFits(batch, row, state)) {
        if (hasSpilled(state) && this.#lacksLeaves(batch, row, to, state)) return row;
        this.#accept(batch, results, row, state);
      }
    }
    return to;
  }

  /** Notes what needs noting only once a batch for each symbol. Returns whether any symbol changed. */
  finish(batch: TickBatch, nowUs: number): boolean {
    const { ids, symbols, totals } = this.#parts;
    const { facts } = symbols.directory;
    let changed = false;
    for (let row = 0; row < batch.count; row++) {
      const verdict = batch.verdict[row];
      if (
        this.#intake.symbols[row] === NO_SYMBOL ||
        (verdict !== Verdict.Accepted && verdict !== Verdict.Skipped)
      )
        continue;
      const state = this.#intake.stateOf(row);
      changed = true;
      facts[state.symbol * FACTS + Fact.Due] = nowUs;
      if (state.clockRow !== row) continue;
      ids.keys.copyWords(row, state.clockKey);
      state.clockRow = -1;
      if (batch.timeUs[row] > totals.newestEventUs) totals.newestEventUs = batch.timeUs[row];
    }
    return changed;
  }

  #accept(batch: TickBatch, results: Results, row: number, state: SymbolState): void {
    const { symbols, evaluator, alerts, ids } = this.#parts;
    const { cells } = state;
    const kind = batch.kind[row];
    symbols.changed(state);
    state.ordinal = (state.ordinal + 1) | 0;
    if (batch.timeUs[row] > cells[Cell.Clock]) this.#moveClock(batch, row, state);
    if (kind === Kind.Trade) this.#addTrade(batch, row, state);
    else if (kind === Kind.Quote) this.#addQuote(batch, row, state);
    state.trades?.slide();
    state.quotes?.slide();
    symbols.raiseFloors(state);

    let flags = 0;
    if (kind === Kind.Release) this.#amender.release(batch, row, state);
    else if (kind >= Kind.Cancel) flags = this.#amender.amend(batch, row, state);
    if (ids.keys.bytes[row] > 0) this.#judge.remember(batch, row, state, kind, flags);
    else results.unidentified++;
    this.#trackSequence(batch, row, state);

    batch.verdict[row] = Verdict.Accepted;
    results.asOfUs[row] = cells[Cell.Shown] = cells[Cell.Clock];
    cells[Cell.Heard] = this.#moment.wallUs;
    if (!state.covered) symbols.checkCoverage(state);
    evaluator.evaluate(
      state.covered ? cells : state.masked(this.#maskedCells),
      results.features,
      row * results.featureCount,
    );
    if (alerts.all.length > 0) alerts.update(state, results, row);
  }

  #moveClock(batch: TickBatch, row: number, state: SymbolState): void {
    const first = state.cells[Cell.Clock] === -Infinity;
    state.cells[Cell.Clock] = batch.timeUs[row];
    state.clockRow = row;
    if (!first) return;
    state.cells[Cell.FirstTick] = batch.timeUs[row];
    state.sequences.startClock(this.#momentOf(state));
  }

  #addTrade(batch: TickBatch, row: number, state: SymbolState): void {
    const draft = this.#draft;
    draft.cells[Trade.Time] = batch.timeUs[row];
    draft.cells[Trade.Price] = batch.price[row];
    draft.cells[Trade.Qty] = batch.qty[row];
    draft.cells[Trade.Tag] = (state.ordinal >>> 0) * TAG_ORDINAL + batch.side[row];
    draft.party = texts.get(batch, batch.party, row);
    if (this.#judge.history.count > 0) this.#amender.settle(batch, row, state, draft);
    if (batch.qty[row] > 0) state.trades?.insert(draft);
  }

  #addQuote(batch: TickBatch, row: number, { cells, quotes, ordinal }: SymbolState): void {
    if (batch.timeUs[row] >= cells[Cell.QuoteTime]) {
      cells[Cell.QuoteTime] = batch.timeUs[row];
      cells[Cell.Bid] = batch.bid[row];
      cells[Cell.BidQty] = batch.bidQty[row];
      cells[Cell.Ask] = batch.ask[row];
      cells[Cell.AskQty] = batch.askQty[row];
    }
    const spread = batch.ask[row] - batch.bid[row];
    if (quotes === undefined || Number.isNaN(spread)) return;
    const draft = this.#draft;
    draft.cells[Trade.Time] = batch.timeUs[row];
    draft.cells[Trade.Price] = spread;
    draft.cells[Trade.Qty] = 1;
    draft.cells[Trade.Tag] = (ordinal >>> 0) * TAG_ORDINAL;
    draft.party = '';
    quotes.insert(draft);
  }

  #trackSequence(batch: TickBatch, row: number, state: SymbolState): void {
    const { sequences } = state;
    if (!Number.isNaN(batch.seq[row])) {
      const tracker = sequences.trackerOf(texts.get(batch, batch.source, row));
      if (!sequences.follows(tracker, batch, row))
        sequences.see(tracker, batch, row, true, this.#momentOf(state));
    }
    if (state.cells[Cell.Clock] > sequences.dueUs) sequences.report(this.#momentOf(state));
  }

  #seeSkipped(batch: TickBatch, row: number, state: SymbolState): void {
    const { sequences } = state;
    const source = texts.get(batch, batch.source, row);
    if (!sequences.hasRoomFor(source)) return;
    this.#parts.symbols.changed(state);
    sequences.see(sequences.trackerOf(source), batch, row, false, this.#momentOf(state));
  }

  #sourceFits(batch: TickBatch, row: number, { sequences }: SymbolState): boolean {
    if (!sequences.full || Number.isNaN(batch.seq[row])) return true;
    const source = texts.get(batch, batch.source, row);
    if (sequences.hasRoomFor(source)) return true;
    batch.reject(
      row,
      Verdict.Invalid,
      `source ${JSON.stringify(source)} is one more than the ${MAX_SOURCES} that may number one symbol's ticks`,
    );
    return false;
  }

  #momentOf(state: SymbolState): Moment {
    return this.#moment.of(state, this.#parts.symbols.directory);
  }

  /** If this row has to wait, it also wants what the following rows will, so that one read serves many. */
  #lacksLeaves(batch: TickBatch, row: number, to: number, state: SymbolState): boolean {
    if (batch.kind[row] >= Kind.Cancel) this.#amender.wantTrades(state);
    wantLeaves(batch, row, state);
    if (!this.#parts.pager.waiting) return false;
    for (let later = row + 1; later < to; later++) {
      if (batch.verdict[later] === Verdict.Pending) wantLeaves(batch, later, this.#intake.stateOf(later));
    }
    return true;
  }
}

function hasSpilled({ trades, quotes }: SymbolState): boolean {
  return (
    (trades !== undefined && trades.spilledLeaves > 0) || (quotes !== undefined && quotes.spilledLeaves > 0)
  );
}

function wantLeaves(batch: TickBatch, row: number, { trades, quotes }: SymbolState): void {
  if (trades !== undefined) wantLeavesFor(trades, batch.timeUs, row);
  if (quotes !== undefined) wantLeavesFor(quotes, batch.timeUs, row);
}
