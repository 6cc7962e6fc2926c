import { copyBytes } from '../bytes';
import { Units, writeNumber } from '../state/narrow';
import type { TickBatch } from '../tick/batch';
import { bytesOfKey, Key, padded } from './key';

/*
 * One accepted tick in the journal. Entries are facts: none is ever changed.
 *
 *   0      4         8      16
 *   | head | ordinal | time | key | numbers | fingerprint | party |
 *
 *   head, from its lowest bit | kind (3) | side (2) | flags (4) | size in words (9) | widths (2 for each number) |
 *
 * `ordinal` is the entry's place among its symbol's. A text is padded with zeros to whole words. A number takes no word
 * when absent, one when it is narrow (see `Units`), and else two. A running total takes the place of the qty, and is
 * told from one by its three words: a double and a zero.
 *
 * A tick is followed, on the same page, by a record for each extra field that it has and that a feature reads. Those
 * serve a replay alone, so they are not carried forward. Their head has a side that no entry has, and no flags.
 *
 *   | head | a double, or text |      head | mark (9) | size in words (9) | text's length (9) | field's place (5) |
 */
export const Entry = { Head: 0, Ordinal: 4, Time: 8, Key: 16 } as const;
export const LEAST_ENTRY_BYTES = Entry.Key + Key.Text;

/** Kinds of entry beyond the kinds of tick. */
export const EntryKind = {
  /** Marks that the amendments which waited before this ordinal have found their trade. */
  Settled: 5,
  /**
   * Records what the next tick does to a trade. The entry has the trade's time, and the trade's ordinal as its `seq`.
   */
  Effect: 6,
  /** A skipped record, whose sequence number counts as seen. */
  Skipped: 7,
} as const;

export const EntryFlag = {
  /** The entry has an identity, by which the index finds it. */
  Indexed: 1 << 5,
  /** The entry is an amendment that came when there was no trade for it. */
  Waiting: 1 << 6,
  /** In an effect, the same bit says that the trade is made void. */
  Cancels: 1 << 6,
  /** The entry is kept for its id alone, since its symbol's snapshot already includes it. */
  Carried: 1 << 7,
  /** The entry comes from format version 1, which kept a fingerprint in place of a tick's content. */
  Fingerprinted: 1 << 8,
} as const;

export const KIND_MASK = 7;
export const SIDE_SHIFT = 3;
export const SIZE_SHIFT = 9;
export const WIDTHS_SHIFT = 18;

/** The numbers of an entry, in their order. All but the first are a tick's content. */
export const NUMBER_COLUMNS = ['seq', 'price', 'qty', 'bid', 'bidQty', 'ask', 'askQty'] as const;
export const EntryNumber = { Seq: 0, Price: 1, Qty: 2, Bid: 3, BidQty: 4, Ask: 5, AskQty: 6 } as const;
const NUMBER_UNITS = Int32Array.from(NUMBER_COLUMNS, (name) =>
  ['price', 'bid', 'ask'].includes(name) ? Units.Price : Units.Whole,
);

export const EXTRA_MARK: number = 3 << SIDE_SHIFT;
export const EXTRA_PLACE_SHIFT = 27;

export const isExtra = (head: number): boolean => (head & ((1 << SIZE_SHIFT) - 1)) === EXTRA_MARK;
/** The length of an extra field's text, or 0 for a number. */
export const extraLength = (head: number): number => (head >>> WIDTHS_SHIFT) & 0x1ff;

const TOTAL_WIDTH = 3;

export function holdsTotal(head: number): boolean {
  return ((head >>> (WIDTHS_SHIFT + 2 * EntryNumber.Qty)) & 3) === TOTAL_WIDTH;
}

export function entryHead(page: DataView, at: number): number {
  return page.getInt32(at + Entry.Head, true);
}

export function entryBytes(page: DataView, at: number): number {
  return 4 * ((entryHead(page, at) >>> SIZE_SHIFT) & 0x1ff);
}

export function entrySide(head: number): number {
  return (head >>> SIDE_SHIFT) & 3;
}

export function entryKeyBytes(page: DataView, at: number): number {
  return bytesOfKey(page.getInt32(at + Entry.Key + Key.Shape, true));
}

/** The most that an entry for this row can take. */
export function mostEntryBytes(batch: TickBatch, row: number, keyBytes: number): number {
  return Entry.Key + keyBytes + 8 * NUMBER_COLUMNS.length + 12 + batch.party.length[row];
}

/** Writes the rest of an entry whose key is in place, and returns its end. `head` has its kind and flags. */
export function writeEntry(
  page: DataView,
  at: number,
  keyBytes: number,
  head: number,
  batch: TickBatch,
  row: number,
): number {
  page.setFloat64(at + Entry.Time, batch.timeUs[row], true);
  let end = at + Entry.Key + keyBytes;
  const seq = writeIfGiven(page, end, batch.seq, row, Units.Whole);
  const price = writeIfGiven(page, (end += 4 * seq), batch.price, row, Units.Price);
  end += 4 * price;
  const qty = batch.hasTotal(row)
    ? writeTotal(page, end, batch, row)
    : writeIfGiven(page, end, batch.qty, row, Units.Whole);
  const bid = writeIfGiven(page, (end += 4 * qty), batch.bid, row, Units.Price);
  const bidQty = writeIfGiven(page, (end += 4 * bid), batch.bidQty, row, Units.Whole);
  const ask = writeIfGiven(page, (end += 4 * bidQty), batch.ask, row, Units.Price);
  const askQty = writeIfGiven(page, (end += 4 * ask), batch.askQty, row, Units.Whole);
  end += 4 * askQty;
  if (batch.party.length[row] > 0) end = writeParty(page, end, batch, row);
  const widths = seq | (price << 2) | (qty << 4) | (bid << 6) | (bidQty << 8) | (ask << 10) | (askQty << 12);
  head |= (batch.side[row] << SIDE_SHIFT) | (((end - at) >> 2) << SIZE_SHIFT) | (widths << WIDTHS_SHIFT);
  page.setInt32(at + Entry.Head, head, true);
  return end;
}

function writeIfGiven(page: DataView, at: number, column: Float64Array, row: number, units: number): number {
  return column[row] === column[row] ? writeNumber(page, at, column, row, units) : 0;
}

function writeTotal(page: DataView, at: number, { totalQty }: TickBatch, row: number): number {
  page.setFloat64(at, totalQty[row], true);
  page.setInt32(at + 8, 0);
  return TOTAL_WIDTH;
}

function writeParty(page: DataView, at: number, { party, textView }: TickBatch, row: number): number {
  const length = party.length[row];
  page.setInt32(at + padded(length), 0);
  page.setInt32(at, length, true);
  copyBytes(textView, party.at[row], length, page, at + 4);
  return at + 4 + padded(length);
}

/** Fills `into` with the entry's numbers, NaN where absent. Returns the offset after them. */
export function readNumbers(page: DataView, at: number, into: Float64Array): number {
  let next = at + Entry.Key + entryKeyBytes(page, at);
  let widths = entryHead(page, at) >>> WIDTHS_SHIFT;
  for (let index = 0; index < NUMBER_COLUMNS.length; index++, widths >>>= 2) {
    const width = widths & 3;
    if (width === 0) into[index] = NaN;
    else
      into[index] =
        width === 1 ? page.getInt32(next, true) / NUMBER_UNITS[index] : page.getFloat64(next, true);
    next += 4 * width;
  }
  return next;
}

/** True where a stored entry's parts add up to its size, and that ends by `end`. */
export function isSound(page: DataView, at: number, end: number): boolean {
  if (at + 4 > end) return false;
  const head = entryHead(page, at);
  const bytes = entryBytes(page, at);
  if (isExtra(head)) return bytes === 4 + (padded(extraLength(head)) || 8) && at + bytes <= end;
  if (at + LEAST_ENTRY_BYTES > end) return false;
  let used = Entry.Key + entryKeyBytes(page, at) + (head & EntryFlag.Fingerprinted ? 4 : 0);
  for (let widths = head >>> WIDTHS_SHIFT; widths !== 0; widths >>>= 2) used += 4 * (widths & 3);
  if (used > bytes || at + bytes > end || entrySide(head) === 3) return false;
  if (used === bytes) return true;
  const partyBytes = page.getInt32(at + used, true);
  return partyBytes > 0 && used + 4 + padded(partyBytes) === bytes;
}
