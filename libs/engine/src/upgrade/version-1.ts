import {
  EntryFlag,
  EntryKind,
  LEAST_ENTRY_BYTES,
  SIDE_SHIFT,
  SIZE_SHIFT,
  WIDTHS_SHIFT,
} from '../journal/entry';
import { bytesOfKey, IdForm, idOffset, Key, LENGTH_MASK, writeId } from '../journal/key';
import { Fact, FACTS, HAS_FLOORS, type Directory } from '../state/directory';
import { PageType } from '../state/format';
import { PageReader } from '../state/page-reader';
import { PageWriter } from '../state/page-writer';
import { Kind } from '../tick/batch';
import { MAX_SYMBOL_BYTES } from '../tick/fields';
import { BASE_TRADE_CELLS, Trade, TradeWord } from '../windows/trade';
import { writeTrades } from '../windows/trade-bytes';
import type { StoredPage } from '../work';

/*
 * Rewrites pages of format version 1 in the present format, one at a time as they are read. Nothing else knows the
 * old layouts. A page stays in the store as it was until the engine changes or drops it, so an upgrade needs no
 * large transaction, and a crash in the middle of one loses nothing.
 */

const VERSION = 1;
/** Version 1 had one type for leaves and branches. */
const NODE_TYPE = PageType.Leaf;
const OLD_JOURNAL_PAGE_BYTES = 8192;
/** What an entry has besides its key and values, in either version. */
const OLD_HEAD_BYTES = 20;
const OLD_WAITING_FLAG = 4;
/** The widths of a correction's price and qty, as two doubles. */
const CORRECTION_WIDTHS = (2 << 2) | (2 << 4);

type Convert = (page: PageReader, out: PageWriter, directory: Directory) => void;

const CONVERTERS: Readonly<Record<number, Convert>> = {
  [PageType.Root]: convertRoot,
  [PageType.Directory]: convertDirectory,
  [PageType.Symbol]: convertSymbol,
  [PageType.Leaf]: convertLeaf,
  [PageType.Branch]: convertBranch,
  [PageType.Gaps]: (page, out) => out.bytes(page.bytes(page.remaining)),
  [PageType.JournalRoot]: convertJournalRoot,
  [PageType.Journal]: convertIds,
  [PageType.IndexRoot]: convertIndexRoot,
};

export function upgradePage(key: string, type: number, stored: StoredPage, directory: Directory): StoredPage {
  if (stored?.[0] !== VERSION) return stored;
  const page = new PageReader(key, stored, type === PageType.Branch ? NODE_TYPE : type, VERSION);
  const out = new PageWriter();
  out.begin(type);
  CONVERTERS[type](page, out, directory);
  out.end(key);
  const bytes = out.changes[0].bytes?.slice();
  out.release();
  return bytes;
}

function copy(page: PageReader, out: PageWriter, bytes: number): void {
  out.bytes(page.bytes(bytes));
}

/** Copies a count and returns it. */
function copyCount(page: PageReader, out: PageWriter): number {
  const count = page.count();
  out.int(count);
  return count;
}

function writeAll(out: PageWriter, ...doubles: number[]): void {
  for (const value of doubles) out.double(value);
}

/** Every checkpoint held whole symbols, so there is nothing to replay. */
function convertRoot(page: PageReader, out: PageWriter): void {
  copy(page, out, 4 + 8 + 8);
  writeAll(out, Infinity, Infinity);
  out.byte(0);
  writeAll(out, 0, NaN);
}

/** No symbol counts as quiet, so the next sweep judges the alerts of those that have stopped. */
function convertDirectory(page: PageReader, out: PageWriter): void {
  while (page.remaining > 0) {
    const length = page.count(MAX_SYMBOL_BYTES);
    out.byte(length);
    copy(page, out, length);
    out.byte(HAS_FLOORS);
    out.double(-Infinity);
    copy(page, out, 8 + 8);
    page.skip(8 + 8);
  }
}

/** The head was a stored page that later checkpoints wrote again. It is closed as it stands. */
function convertJournalRoot(page: PageReader, out: PageWriter): void {
  const [firstPage, headPage] = [page.whole(), page.whole() + 1];
  writeAll(out, firstPage, headPage, page.double(), page.double());
  out.double(Math.max(0, headPage - firstPage) * OLD_JOURNAL_PAGE_BYTES);
}

/**
 * Version 1's tables point into pages of another size. The root gets an empty filter name, which matches no filter, so
 * they are deleted and derived again.
 */
function convertIndexRoot(page: PageReader, out: PageWriter): void {
  out.int(page.int());
  page.text();
  out.text('');
  copy(page, out, page.remaining);
}

/*   entry | bytes (2) | kind | flags | time | fingerprint | ordinal | key | a correction's price and qty |   */
function convertIds(page: PageReader, out: PageWriter): void {
  copy(page, out, 2);
  out.double(0);
  while (page.remaining > 0) {
    const bytes = page.byte() | (page.byte() << 8);
    const [kind, flags, timeUs, fingerprint, ordinal] = [
      page.byte(),
      page.byte(),
      page.double(),
      page.int(),
      page.int(),
    ];
    page.expect(
      bytes > LEAST_ENTRY_BYTES && bytes < 2048 && kind <= EntryKind.Settled,
      'an entry makes no sense',
    );
    const marks = EntryFlag.Indexed | EntryFlag.Carried | EntryFlag.Fingerprinted;
    const waiting = (flags & OLD_WAITING_FLAG) !== 0 ? EntryFlag.Waiting : 0;
    const widths = kind === Kind.Correct ? CORRECTION_WIDTHS : 0;
    const laterBytes = page.remaining - (bytes - OLD_HEAD_BYTES);
    const key = convertKey(page);
    const values = page.bytes(page.remaining - laterBytes);
    out.int(
      kind |
        ((flags & 3) << SIDE_SHIFT) |
        marks |
        waiting |
        (((OLD_HEAD_BYTES + key.length + values.length) >> 2) << SIZE_SHIFT) |
        (widths << WIDTHS_SHIFT),
    );
    out.int(ordinal);
    out.double(timeUs);
    out.bytes(key);
    out.bytes(values);
    out.int(fingerprint);
  }
}

/** Version 1 kept every id as plain text. */
function convertKey(page: PageReader): Uint8Array {
  const at = page.skip(Key.Text);
  const old = page.view.getInt32(at + Key.Shape, true);
  page.skip(bytesOfKey(old) - Key.Text);
  const key = Uint8Array.from(page.source.subarray(at, at + bytesOfKey(old)));
  if ((old & IdForm.Sequence) !== 0) return key;
  const words = new Int32Array(key.buffer);
  const id = writeId(page.view, at + idOffset(old), old & LENGTH_MASK, words, idOffset(old) >> 2);
  const shape = (old & ~LENGTH_MASK) | id;
  words[Key.Shape >> 2] = shape;
  return key.subarray(0, bytesOfKey(shape));
}

/*
 *   | plan's hash | clock | first time | top rank | heard | shown | latest quote | ordinal | clock's key |
 *   | raised alerts | sequences | trade log | quote log |
 *
 * The four highest times all become the old clock, so what it made too old stays so.
 */
function convertSymbol(page: PageReader, out: PageWriter, { facts }: Directory): void {
  const own = parseInt(page.key.slice(1), 36) * FACTS;
  page.skip(8);
  const [clockUs, firstUs, topRank, heardUs] = Array.from({ length: 5 }, () => page.double());
  const quote = Array.from({ length: 5 }, () => page.double());
  const ordinal = page.int();
  out.int(ordinal);
  page.skip(4 * page.count());

  const ticked = clockUs > -Infinity;
  const recentUs = ticked ? clockUs : Infinity;
  writeAll(out, clockUs, clockUs, clockUs, clockUs, recentUs, recentUs, recentUs);
  writeAll(out, clockUs, ticked ? firstUs : Infinity, facts[own + Fact.IdFloor], 0, topRank, heardUs);
  convertQuote(out, quote, ordinal);
  // There was no history of quotes, and there were no running totals.
  out.byte(0);
  out.int(0);
  for (let alerts = copyCount(page, out); alerts > 0; alerts--) copy(page, out, copyCount(page, out));
  copySequences(page, out);

  // No plan has this hash, so the windows are computed again from the trades.
  writeAll(out, 0, facts[own + Fact.TradeFloor], -Infinity);
  // Whether any price was negative is not known.
  out.byte(1);
  convertLog(page, out, clockUs);
  convertLog(page, out, clockUs);
}

/** Version 1 did not keep a quote's source, so the quote is filed under none. A side of 0 and 0 becomes absent. */
function convertQuote(out: PageWriter, [timeUs, ...sides]: readonly number[], ordinal: number): void {
  out.int(Number(timeUs > -Infinity));
  if (timeUs === -Infinity) return;
  out.text('');
  out.int(1);
  writeAll(out, timeUs, ordinal);
  for (const side of [sides.slice(0, 2), sides.slice(2)])
    writeAll(out, ...(side.every((value) => value === 0) ? [NaN, NaN] : side));
}

function copySequences(page: PageReader, out: PageWriter): void {
  out.int(page.int());
  for (let trackers = copyCount(page, out); trackers > 0; trackers--) {
    copy(page, out, copyCount(page, out) + 3 * 8);
    out.double(NaN);
    for (let lists = 2; lists > 0; lists--) {
      const runs = copyCount(page, out);
      copy(page, out, 4 * runs);
      if (runs > 0) copy(page, out, 32 * copyCount(page, out));
    }
  }
}

/*
 *   log    | present | dropped time | summary width | windows | each window | next id | height | root's id | root |
 *   window | span | last | covered | cursor (16 bytes) | summary |
 */
function convertLog(page: PageReader, out: PageWriter, clockUs: number): void {
  const present = page.byte();
  out.byte(present);
  if (present === 0) return;
  writeAll(out, clockUs, Infinity, page.double());
  const width = page.count();
  const covered = Array.from({ length: page.count() }, () => {
    const window = { spanUs: page.double(), last: page.int(), covered: page.byte() !== 0 };
    page.skip(16 + 8 * width);
    return window;
  }).filter((window) => window.covered);
  for (const value of [0, 0, covered.length]) out.int(value);
  for (const { spanUs, last } of covered) {
    out.double(spanUs);
    out.int(last);
    out.double(-Infinity);
    out.bytes(new Uint8Array(3 * 4 + 8));
  }

  const [nextId, height, rootId] = [page.int(), page.int(), page.int()];
  for (const value of [nextId, 0, height, rootId]) out.int(value);
  out.double(-Infinity);
  if (height > 0) convertBranch(page, out);
  out.byte(Number(height === 0));
  if (height === 0) convertLeaf(page, out);
}

/*   | children | summary width | for each child: id, time, ordinal, summary |   */
function convertBranch(page: PageReader, out: PageWriter): void {
  const children = copyCount(page, out);
  const width = page.count();
  out.int(0);
  for (let child = 0; child < children; child++) {
    copy(page, out, 4 + 8 + 4);
    out.int(0);
    page.skip(8 * width);
  }
}

/*   | trades | for each: time, price, qty, and ordinal * 8 + tag as one double | has parties | parties |   */
function convertLeaf(page: PageReader, out: PageWriter): void {
  const trades = copyCount(page, out);
  const cells = new Float64Array(BASE_TRADE_CELLS * trades);
  const words = new Int32Array(cells.buffer);
  for (let trade = 0; trade < cells.length; trade += BASE_TRADE_CELLS) {
    page.doubles(cells, trade, Trade.Qty + 1);
    const tag = page.double();
    words[2 * trade + TradeWord.Ordinal] = Math.floor(tag / 8);
    words[2 * trade + TradeWord.Tag] = tag & 7;
  }
  writeTrades({ cells, words }, 0, cells.length, BASE_TRADE_CELLS, out);
  const hasParties = page.byte();
  out.byte(hasParties);
  for (let left = hasParties === 0 ? 0 : trades; left > 0; left--) copy(page, out, copyCount(page, out));
}
