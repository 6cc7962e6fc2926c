import { Entry, entryHead, KIND_MASK } from '../journal/entry';
import { Key } from '../journal/key';
import type { Arena } from '../state/arena';
import { Fact, FACTS, type Directory } from '../state/directory';
import { HeaderWord, symbolAt, SymbolFlag, type SymbolOperator } from '../state/symbol-record';
import { Kind } from '../tick/batch';
import type { WindowSections } from '../windows/window-sections';
import type { Clocks } from './clocks';

/**
 * Says which journal entries are still needed. It copies each symbol's floors to the directory, where they serve
 * while the symbol is out of memory. It goes last among a symbol's operators, and adds nothing to the page.
 */
export class Retention implements SymbolOperator {
  readonly #arena: Arena;
  readonly #directory: Directory;
  readonly #clocks: Clocks;
  readonly #windows: WindowSections;

  constructor(arena: Arena, directory: Directory, clocks: Clocks, windows: WindowSections) {
    this.#arena = arena;
    this.#directory = directory;
    this.#clocks = clocks;
    this.#windows = windows;
  }

  readonly isLive = (page: DataView, entry: number): boolean => {
    const { addresses, facts } = this.#directory;
    const kind = entryHead(page, entry) & KIND_MASK;
    const ofTrade = kind === Kind.Trade || kind === Kind.Release;
    const symbol = page.getInt32(entry + Entry.Key + Key.Symbol, true);
    const timeUs = page.getFloat64(entry + Entry.Time, true);
    const at = addresses[symbol] ?? 0;
    if (at === 0 || (this.#arena.words[2 * at + HeaderWord.Flags] & SymbolFlag.Changed) === 0)
      return timeUs >= facts[symbol * FACTS + (ofTrade ? Fact.TradeFloor : Fact.IdFloor)];
    return timeUs >= (ofTrade ? this.#windows.tradeFloorUs(at) : this.#clocks.lastingFloorUs(at));
  };

  read(at: number): void {
    this.write(at);
  }

  write(at: number): void {
    const facts = symbolAt(this.#arena, at) * FACTS;
    this.#directory.facts[facts + Fact.IdFloor] = this.#clocks.lastingFloorUs(at);
    this.#directory.facts[facts + Fact.TradeFloor] = this.#windows.storedTradeFloorUs(at);
  }
}
