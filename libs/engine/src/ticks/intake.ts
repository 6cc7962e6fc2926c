import type { Parts } from '../parts';
import type { Results } from '../results';
import { Cell } from '../symbols/cells';
import type { SymbolState } from '../symbols/symbol-state';
import { BATCH_ROWS, Verdict, type TickBatch } from '../tick/batch';
import { isSequenceNumber, MAX_LABEL_BYTES, MAX_SYMBOL_BYTES } from '../tick/validate';
import { futureDetail } from './details';

export const NO_SYMBOL = -1;

/** What can be done for a whole batch before any tick is judged against state: each pass is one tight loop. */
export class Intake {
  /** By row. `NO_SYMBOL` where the row needs no more work. */
  readonly symbols = new Int32Array(BATCH_ROWS);
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  stateOf(row: number): SymbolState {
    return this.#parts.symbols.states[this.symbols[row]] as SymbolState;
  }

  rejectFuture(batch: TickBatch, results: Results, nowUs: number): void {
    const { maxFutureUs } = this.#parts.settings;
    const { timeUs, arrivalUs } = batch;
    for (let row = 0; row < batch.count; row++) {
      const byRecord = timeUs[row] > arrivalUs[row] + maxFutureUs;
      if (!(byRecord || timeUs[row] > nowUs + maxFutureUs) || batch.verdict[row] !== Verdict.Pending)
        continue;
      batch.reject(
        row,
        Verdict.Future,
        futureDetail(timeUs[row], Math.min(nowUs, arrivalUs[row]), maxFutureUs),
      );
      results.usedWallClock ||= !byRecord;
    }
  }

  /** Finds or creates each row's symbol, and wants those that are not in memory. */
  findSymbols(batch: TickBatch): void {
    const { symbols } = this.#parts;
    const { at, length } = batch.symbol;
    for (let row = 0; row < batch.count; row++) {
      let symbol = NO_SYMBOL;
      if (batch.verdict[row] === Verdict.Pending || countsAsSeen(batch, row)) {
        symbol = symbols.directory.find(batch.textView, at[row], length[row]);
        if (symbol === NO_SYMBOL) symbol = symbols.create(batch.textView, at[row], length[row]);
        else symbols.want(symbol);
      }
      this.symbols[row] = symbol;
    }
  }

  makeKeys(batch: TickBatch): void {
    const { keys } = this.#parts.ids;
    keys.clear(batch.count);
    for (let row = 0; row < batch.count; row++) {
      if (batch.verdict[row] !== Verdict.Pending) continue;
      const id = batch.dedupKey.length[row] > 0 ? batch.dedupKey : batch.eventId;
      if (id.length[row] > 0) keys.setText(batch, row, this.symbols[row], id);
      else if (!Number.isNaN(batch.seq[row])) keys.setSequence(batch, row, this.symbols[row]);
    }
    keys.hashRows(batch.count);
  }

  /** Lists the rows whose keys an older generation might hold, and returns how many there are. */
  listDoubtful(from: number, to: number): number {
    const { keys, lookup } = this.#parts.ids;
    let doubts = 0;
    for (let row = from; row < to; row++) {
      if (keys.bytes[row] > 0 && keys.rank[row] <= this.stateOf(row).cells[Cell.TopRank])
        lookup.doubtful[doubts++] = row;
    }
    return doubts;
  }
}

/** A skipped record's sequence number counts as seen, if it is clear whose it is. */
function countsAsSeen(batch: TickBatch, row: number): boolean {
  if (batch.verdict[row] !== Verdict.Skipped || !isSequenceNumber(batch.seq[row])) return false;
  const symbolBytes = batch.symbol.length[row];
  return symbolBytes > 0 && symbolBytes <= MAX_SYMBOL_BYTES && batch.source.length[row] <= MAX_LABEL_BYTES;
}
