import { narrowed, Units, WIDE } from '../state/narrow';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import { CANCELLED, SIDE_MASK, Trade, TradeWord } from './trade';

/*
 * The first four cells of a leaf's trades, as a page holds them. A narrow time is the step from the trade before.
 *
 *   | marks | ordinal | time | price | qty |      marks, from the lowest bit | side (2) | cancelled | which are wide (3) |
 */
const TAG_MASK = SIDE_MASK | CANCELLED;
const Wide = { Time: 8, Price: 16, Qty: 32 } as const;

/** Two views of the memory in which the trades lie. */
export interface TradeMemory {
  readonly cells: Float64Array;
  readonly words: Int32Array;
}

export function writeTrades(
  { cells, words }: TradeMemory,
  start: number,
  end: number,
  tradeCells: number,
  out: PageWriter,
): void {
  for (let trade = start, lastUs = 0; trade < end; trade += tradeCells) {
    const timeUs = cells[trade + Trade.Time];
    const stepUs = (timeUs - lastUs) | 0;
    const price = narrowed(cells, trade + Trade.Price, Units.Price);
    const qty = narrowed(cells, trade + Trade.Qty, Units.Whole);
    const wide =
      (Object.is(lastUs + stepUs, timeUs) ? 0 : Wide.Time) |
      (price === WIDE ? Wide.Price : 0) |
      (qty === WIDE ? Wide.Qty : 0);
    out.byte(wide | (words[2 * trade + TradeWord.Tag] & TAG_MASK));
    out.int(words[2 * trade + TradeWord.Ordinal]);
    if ((wide & Wide.Time) === 0) out.int(stepUs);
    else out.doubles(cells, trade + Trade.Time, 1);
    if (price !== WIDE) out.int(price);
    else out.doubles(cells, trade + Trade.Price, 1);
    if (qty !== WIDE) out.int(qty);
    else out.doubles(cells, trade + Trade.Qty, 1);
    lastUs = timeUs;
  }
}

/** The trades get no party. */
export function readTrades(
  { cells, words }: TradeMemory,
  start: number,
  end: number,
  tradeCells: number,
  page: PageReader,
): void {
  for (let trade = start, timeUs = 0; trade < end; trade += tradeCells) {
    const marks = page.byte();
    words[2 * trade + TradeWord.Tag] = marks & TAG_MASK;
    words[2 * trade + TradeWord.Ordinal] = page.int();
    cells[trade + Trade.Time] = timeUs = (marks & Wide.Time) === 0 ? timeUs + page.int() : page.double();
    cells[trade + Trade.Price] = (marks & Wide.Price) === 0 ? page.int() / Units.Price : page.double();
    cells[trade + Trade.Qty] = (marks & Wide.Qty) === 0 ? page.int() : page.double();
    page.expect((marks & SIDE_MASK) !== SIDE_MASK && timeUs >= 0, 'a trade makes no sense');
  }
}
