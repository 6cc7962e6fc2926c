import { Units, writeNumber } from '../state/narrow';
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
const MOST_TRADE_BYTES = 1 + 4 + 3 * 8;

/** Two views of the memory in which the trades lie. */
export interface TradeMemory {
  readonly cells: Float64Array;
  readonly words: Int32Array;
}

export function writeTrades(
  memory: TradeMemory,
  start: number,
  end: number,
  tradeCells: number,
  out: PageWriter,
): void {
  const mostBytes = (MOST_TRADE_BYTES * (end - start)) / tradeCells;
  out.fill(mostBytes, (to, at) => encode(memory, start, end, tradeCells, to, at));
}

function encode(
  { cells, words }: TradeMemory,
  start: number,
  end: number,
  tradeCells: number,
  to: DataView,
  at: number,
): number {
  for (let trade = start, lastUs = 0; trade < end; trade += tradeCells) {
    const marksAt = at;
    const timeUs = cells[trade + Trade.Time];
    const stepUs = (timeUs - lastUs) | 0;
    const time = Object.is(lastUs + stepUs, timeUs) ? 1 : 2;
    to.setInt32(at + 1, words[2 * trade + TradeWord.Ordinal], true);
    if (time === 1) to.setInt32(at + 5, stepUs, true);
    else to.setFloat64(at + 5, timeUs, true);
    const price = writeNumber(to, (at += 5 + 4 * time), cells, trade + Trade.Price, Units.Price);
    const qty = writeNumber(to, (at += 4 * price), cells, trade + Trade.Qty, Units.Whole);
    at += 4 * qty;
    const wide = Wide.Time * (time - 1) + Wide.Price * (price - 1) + Wide.Qty * (qty - 1);
    to.setUint8(marksAt, wide | (words[2 * trade + TradeWord.Tag] & TAG_MASK));
    lastUs = timeUs;
  }
  return at;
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
