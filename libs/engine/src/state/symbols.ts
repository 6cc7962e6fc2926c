import { BATCH_ROWS, Verdict, type TickBatch } from '../tick/batch';
import { MAX_LABEL_BYTES, MAX_SYMBOL_BYTES } from '../tick/fields';
import { isSequenceNumber } from '../tick/validate';
import type { Work } from '../work';
import type { Arena } from './arena';
import type { Directory } from './directory';
import { PageType } from './format';
import type { Packer } from './packer';
import type { PageWriter } from './page-writer';
import type { Pager } from './pager';
import type { Snapshots } from './snapshots';
import { HeaderWord, symbolAt, SymbolFlag, type SymbolOperator } from './symbol-record';

/** When memory is short, it is freed down to this share of the budget, so that it is not short again at once. */
const RELIEF_SHARE = 0.9;
/** A snapshot is packed while its symbol has had at most this many ticks. */
const MOST_PACKED_TICKS = 4;

/** Lets part of a symbol's stored trades leave memory while `tooFull` says so. */
export type Spill = (at: number, all: boolean, tooFull: () => boolean) => void;

export interface RecordFormat {
  readonly cells: number;
  /** In the order of their sections in a symbol's page. */
  readonly operators: readonly SymbolOperator[];
  /** Frees what can be computed again while `tooFull` says so. */
  readonly shed: (at: number, tooFull: () => boolean) => void;
  readonly spill: Spill;
  /** Frees the summaries of trades that have left memory, while `tooFull` says so. */
  readonly collapse: (at: number, tooFull: () => boolean) => void;
}

/**
 * Keeps symbols' records in memory within a budget, and the rest in the store.
 *
 *   page | ordinal | each operator's section |
 */
export class Symbols {
  /** By row of the last batch: the symbol's number, and its address or 0 where the row needs no more work. */
  readonly rowSymbols = new Int32Array(BATCH_ROWS);
  readonly rowAddresses = new Int32Array(BATCH_ROWS);
  /** The addresses of the symbols that the last batch created. */
  readonly created: number[] = [];
  #resident: number[] = [];
  #arriving = false;
  /**
   * After an attempt to free memory has failed, the next waits for another stored checkpoint or for this much memory in
   * use.
   */
  #retryEpoch = -1;
  #retryBytes = 0;
  readonly #arena: Arena;
  readonly #pager: Pager;
  readonly #directory: Directory;
  readonly #snapshots: Snapshots;
  readonly #packer: Packer;
  readonly #format: RecordFormat;

  constructor(
    arena: Arena,
    pager: Pager,
    directory: Directory,
    snapshots: Snapshots,
    packer: Packer,
    format: RecordFormat,
  ) {
    this.#arena = arena;
    this.#pager = pager;
    this.#directory = directory;
    this.#snapshots = snapshots;
    this.#packer = packer;
    this.#format = format;
  }

  get residentCount(): number {
    return this.#resident.length;
  }

  /** True when `load` has something to do. */
  get arriving(): boolean {
    return this.#arriving;
  }

  /** Roughly the memory of the records that cannot leave it before their next snapshot. */
  get changedBytes(): number {
    return 8 * this.#format.cells * (this.#snapshots.changedCount + this.#snapshots.requiredCount);
  }

  /** Finds or creates each row's symbol, and requests those that are not in memory. */
  findAll(batch: TickBatch): void {
    const directory = this.#directory;
    const { rowSymbols, rowAddresses } = this;
    const { count, verdict, textView } = batch;
    const { at, length } = batch.symbol;
    const { names } = directory;
    this.created.length = 0;
    for (let row = 0; row < count; row++) {
      if (verdict[row] !== Verdict.Pending && !countsAsSeen(batch, row)) {
        rowAddresses[row] = 0;
        continue;
      }
      let symbol = names.find(textView, at[row], length[row]);
      if (symbol < 0) this.#create((symbol = directory.add(textView, at[row], length[row])));
      rowSymbols[row] = symbol;
      rowAddresses[row] = this.want(symbol);
    }
  }

  /** The symbol's address, which may be used once `load` has run and until the next `relieve`. */
  want(symbol: number): number {
    const at = this.#directory.addresses[symbol] || this.#wantPage(symbol);
    this.#arena.words[2 * at + HeaderWord.Flags] |= SymbolFlag.Used;
    return at;
  }

  *load(): Work<void> {
    if (!this.#arriving) return;
    this.#arriving = false;
    yield* this.#pager.load();
    for (const operator of this.#format.operators)
      if (operator.finishReading) yield* operator.finishReading();
  }

  /**
   * Frees memory whose contents are in the store. Silent symbols go first, then the old parts of long windows, and then
   * the rest.
   */
  relieve(): void {
    const arena = this.#arena;
    const { storedEpoch } = this.#pager;
    if (arena.usedBytes <= arena.budgetBytes) return;
    if (storedEpoch === this.#retryEpoch && arena.usedBytes < this.#retryBytes) return;
    const tooFull = (): boolean => arena.usedBytes > RELIEF_SHARE * arena.budgetBytes;
    this.#evict((at) => (arena.words[2 * at + HeaderWord.Flags] & SymbolFlag.Used) === 0 && tooFull());
    for (const at of this.#resident) if (tooFull()) this.#format.shed(at, tooFull);
    for (const all of [false, true]) {
      for (const at of this.#resident) if (tooFull()) this.#format.spill(at, all, tooFull);
      for (const at of this.#resident) if (tooFull()) this.#format.collapse(at, tooFull);
    }
    this.#evict(tooFull);
    for (const at of this.#resident) arena.words[2 * at + HeaderWord.Flags] &= ~SymbolFlag.Used;
    this.#retryEpoch = storedEpoch;
    this.#retryBytes = arena.usedBytes / RELIEF_SHARE;
  }

  saveSnapshot(at: number, out: PageWriter, ticked: boolean): void {
    const { words } = this.#arena;
    const symbol = symbolAt(this.#arena, at);
    out.begin(PageType.Symbol);
    const ordinal = words[2 * at + HeaderWord.Ordinal];
    out.int(ordinal);
    for (const operator of this.#format.operators) operator.write(at, out, ticked);
    if (ordinal > 0 && ordinal <= MOST_PACKED_TICKS) this.#packer.pack(out, ordinal === 1);
    out.end(keyOf(symbol));
    words[2 * at + HeaderWord.Epoch] = this.#pager.epoch;
    this.#pager.snapshotTaken(symbol);
    this.#directory.factsChanged(symbol);
  }

  /** Deletes all state of these symbols, which are in memory. The journal has none of theirs from `clearFromPage` on. */
  *discard(addresses: readonly number[], clearFromPage: number): Work<void> {
    const { operators } = this.#format;
    const waits = (at: number): boolean => operators.some((operator) => operator.mayDiscard?.(at) === false);
    for (let waiting = addresses; (waiting = waiting.filter(waits)).length > 0;) yield* this.#pager.load();
    this.#snapshots.forget(addresses);
    for (const at of addresses) {
      const symbol = symbolAt(this.#arena, at);
      this.#release(at, true);
      this.#pager.snapshotTaken(symbol);
      this.#pager.delete(keyOf(symbol));
      this.#directory.remove(symbol, clearFromPage);
    }
    const gone = new Set(addresses);
    this.#resident = this.#resident.filter((at) => !gone.has(at));
  }

  /** A new symbol's first snapshot is saved together with its name, so a symbol in the directory always has a page. */
  #create(symbol: number): void {
    const at = this.#allocate(symbol);
    for (const operator of this.#format.operators) operator.start?.(at);
    this.#snapshots.require(at);
    this.created.push(at);
  }

  #wantPage(symbol: number): number {
    const at = this.#allocate(symbol);
    this.#arriving = true;
    const key = keyOf(symbol);
    this.#pager.wantBytes(key, (stored) => {
      const page = this.#pager.open(key, PageType.Symbol, this.#packer.unpack(key, stored));
      this.#arena.words[2 * at + HeaderWord.Ordinal] = page.int();
      for (const operator of this.#format.operators) operator.read(at, page);
    });
    return at;
  }

  #allocate(symbol: number): number {
    const at = this.#arena.allocateZeroed(this.#format.cells);
    this.#arena.words[2 * at + HeaderWord.Symbol] = symbol;
    this.#directory.addresses[symbol] = at;
    this.#resident.push(at);
    return at;
  }

  #evict(wanted: (at: number) => boolean): void {
    const arena = this.#arena;
    this.#resident = this.#resident.filter((at) => {
      const stored = arena.words[2 * at + HeaderWord.Epoch] <= this.#pager.storedEpoch;
      if (!stored || !wanted(at) || !this.#snapshots.isSaved(at)) return true;
      this.#release(at, false);
      return false;
    });
  }

  #release(at: number, discarded: boolean): void {
    for (const operator of this.#format.operators) operator.release?.(at, discarded);
    this.#directory.addresses[symbolAt(this.#arena, at)] = 0;
    this.#arena.release(at, this.#format.cells);
  }
}

/** A skipped record's sequence number counts as seen, if it is clear whose it is. */
function countsAsSeen(batch: TickBatch, row: number): boolean {
  if (batch.verdict[row] !== Verdict.Skipped || !isSequenceNumber(batch.seq[row])) return false;
  const symbolBytes = batch.symbol.length[row];
  return symbolBytes > 0 && symbolBytes <= MAX_SYMBOL_BYTES && batch.source.length[row] <= MAX_LABEL_BYTES;
}

const keyOf = (symbol: number): string => `s${symbol.toString(36)}`;
