import type { Arena } from '../state/arena';
import type { Directory } from '../state/directory';
import { damaged } from '../state/format';
import { arrivedBefore, HeaderWord } from '../state/symbol-record';
import type { Symbols } from '../state/symbols';
import { Kind, TickBatch, Verdict } from '../tick/batch';
import type { ExtraField } from '../tick/fields';
import type { Effect } from '../windows/trade';
import type { Work } from '../work';
import {
  Entry,
  entryBytes,
  EntryFlag,
  entryHead,
  EntryKind,
  EntryNumber,
  entrySide,
  holdsTotal,
  isExtra,
  KIND_MASK,
  LEAST_ENTRY_BYTES,
  NUMBER_COLUMNS,
  readNumbers,
} from './entry';
import { readExtra } from './extra-fields';
import {
  FIRST_ENTRY_AT,
  JOURNAL_PAGE_BYTES,
  journalKey,
  WALL_TIME_AT,
  type Journal,
  type JournalPage,
} from './journal';
import { IdForm, Key, readId, sourceBytes } from './key';

const MOST_ROWS = Math.ceil(JOURNAL_PAGE_BYTES / LEAST_ENTRY_BYTES);

const idText = new DataView(new ArrayBuffer(JOURNAL_PAGE_BYTES));

/** The entries of one page that their symbols' snapshots do not include, as the rows that they came from. */
export interface ReplayedPage {
  /** Accepted rows are pending, and skipped ones are skipped. */
  readonly batch: TickBatch;
  readonly symbols: Int32Array;
  readonly addresses: Int32Array;
  /** What each row does to a trade, by row. */
  readonly effects: ReadonlyMap<number, Effect>;
  /** The page on which the first of these rows' entries lies, which may be the one before. */
  readonly number: number;
  /** The journal's bytes from this page to its head, roughly. */
  readonly bytesBehind: number;
  readonly wallUs: number;
}

/** Reads the end of the journal back, to bring symbols from their snapshots up to the last checkpoint. */
export class JournalReplay {
  readonly #batch: TickBatch;
  readonly #symbols = new Int32Array(MOST_ROWS);
  readonly #addresses = new Int32Array(MOST_ROWS);
  readonly #effects = new Map<number, Effect>();
  readonly #numbers = new Float64Array(NUMBER_COLUMNS.length);
  readonly #columns: readonly Float64Array[];
  /** An effect comes just before its tick, which may be on the next page. */
  #effect: Effect | undefined;
  readonly #arena: Arena;
  readonly #journal: Journal;
  readonly #directory: Directory;

  constructor(
    arena: Arena,
    journal: Journal,
    directory: Directory,
    extra: readonly ExtraField[] | undefined,
  ) {
    this.#batch = new TickBatch(MOST_ROWS, extra);
    this.#columns = NUMBER_COLUMNS.map((name) => this.#batch[name]);
    this.#arena = arena;
    this.#journal = journal;
    this.#directory = directory;
  }

  *run(fromPage: number, symbols: Symbols, apply: (page: ReplayedPage) => Work<void>): Work<void> {
    const journal = this.#journal;
    if (!(Number.isInteger(fromPage) && fromPage >= journal.firstPage))
      throw damaged('root', 'it needs pages that the journal has dropped');
    const meanPageBytes = journal.keptBytes / (journal.headPage - journal.firstPage);
    const readRun = journal.runReader();
    for (let number = fromPage; number < journal.headPage;) {
      const pages = yield* readRun(number);
      symbols.relieve();
      pages.forEach((page, index) => this.#wantSymbols(page, number + index, symbols));
      yield* symbols.load();
      for (const page of pages) {
        const firstPage = this.#effect === undefined ? number : number - 1;
        this.#read(page, number);
        yield* apply({
          batch: this.#batch,
          symbols: this.#symbols,
          addresses: this.#addresses,
          effects: this.#effects,
          number: firstPage,
          bytesBehind: (journal.headPage - number++) * meanPageBytes,
          wallUs: page.view.getFloat64(WALL_TIME_AT, true),
        });
      }
    }
  }

  #wantSymbols({ view, end }: JournalPage, number: number, symbols: Symbols): void {
    for (let at = FIRST_ENTRY_AT; at < end; at += entryBytes(view, at)) {
      const head = entryHead(view, at);
      if ((head & EntryFlag.Carried) !== 0 || isExtra(head)) continue;
      const symbol = view.getInt32(at + Entry.Key + Key.Symbol, true);
      if (symbol < 0 || symbol >= this.#directory.count)
        throw damaged(journalKey(number), 'it names no symbol');
      if (this.#directory.names.has(symbol)) symbols.want(symbol);
    }
  }

  #read({ view, end }: JournalPage, number: number): void {
    const { words } = this.#arena;
    this.#batch.clear();
    this.#effects.clear();
    for (let at = FIRST_ENTRY_AT, row = -1; at < end; at += entryBytes(view, at)) {
      const head = entryHead(view, at);
      if (isExtra(head)) {
        if (row < 0 || readExtra(view, at, this.#batch, row)) continue;
        throw damaged(journalKey(number), 'it has an extra field that its settings lack');
      }
      row = -1;
      if ((head & EntryFlag.Carried) !== 0 || (head & KIND_MASK) === EntryKind.Settled) continue;
      const symbol = view.getInt32(at + Entry.Key + Key.Symbol, true);
      const address = this.#directory.addresses[symbol];
      // The entry's symbol has retired.
      if (address === 0) continue;
      const ordinal = view.getInt32(at + Entry.Ordinal, true);
      if (!arrivedBefore(words[2 * address + HeaderWord.Ordinal], ordinal)) continue;
      if ((head & KIND_MASK) === EntryKind.Effect) {
        this.#effect = this.#readEffect(view, at);
        continue;
      }
      row = this.#readTick(view, at);
      this.#symbols[row] = symbol;
      this.#addresses[row] = address;
      if (this.#effect !== undefined) this.#effects.set(row, this.#effect);
      this.#effect = undefined;
    }
  }

  #readEffect(page: DataView, at: number): Effect {
    const numbers = this.#numbers;
    const head = entryHead(page, at);
    readNumbers(page, at, numbers);
    return {
      timeUs: page.getFloat64(at + Entry.Time, true),
      ordinal: numbers[EntryNumber.Seq],
      cancel: (head & EntryFlag.Cancels) !== 0,
      price: numbers[EntryNumber.Price],
      qty: numbers[EntryNumber.Qty],
      side: entrySide(head),
    };
  }

  #readTick(page: DataView, at: number): number {
    const batch = this.#batch;
    const row = batch.addRow();
    const head = entryHead(page, at);
    const shape = page.getInt32(at + Entry.Key + Key.Shape, true);
    const sourceAt = at + Entry.Key + Key.Text;
    const skipped = (head & KIND_MASK) === EntryKind.Skipped;
    batch.verdict[row] = skipped ? Verdict.Skipped : Verdict.Pending;
    batch.kind[row] = skipped ? Kind.Trade : head & KIND_MASK;
    batch.side[row] = entrySide(head);
    batch.timeUs[row] = page.getFloat64(at + Entry.Time, true);
    batch.setBytes(batch.source, row, page, sourceAt, sourceBytes(shape));
    if ((shape & IdForm.Sequence) === 0)
      batch.setBytes(batch.eventId, row, idText, 0, readId(page, at + Entry.Key, idText));
    const partyAt = readNumbers(page, at, this.#numbers);
    for (let index = 0; index < this.#columns.length; index++)
      this.#columns[index][row] = this.#numbers[index];
    if (holdsTotal(head)) batch.totalQty[row] = batch.qty[row];
    if (partyAt < at + entryBytes(page, at) && (head & EntryFlag.Fingerprinted) === 0)
      batch.setBytes(batch.party, row, page, partyAt + 4, page.getInt32(partyAt, true));
    return row;
  }
}
