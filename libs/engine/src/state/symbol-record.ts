import type { Work } from '../work';
import type { Arena } from './arena';
import type { PageReader } from './page-reader';
import type { PageWriter } from './page-writer';

/**
 * A symbol in memory is one run of cells. Each operator owns the section that starts at its offset here, and
 * touches no other. The alerts and then the windows follow from `Planned` on, as their size depends on the settings.
 */
export const Section = {
  Header: 0,
  Clock: 3,
  Dedup: 14,
  Sequences: 15,
  Quotes: 18,
  Punctuator: 19,
  Totals: 20,
  Planned: 21,
} as const;

export const HeaderWord = {
  /** The symbol's number in the directory. */
  Symbol: 0,
  /** Counts the symbol's journal entries, and wraps around. */
  Ordinal: 1,
  Flags: 2,
  /** The checkpoint that carried its last snapshot. */
  Epoch: 3,
} as const;
/** How many bytes the journal had taken when the symbol first changed after its snapshot. */
export const CHANGED_AT_CELL = 2;

export const SymbolFlag = {
  /** The symbol has journal entries that its snapshot does not include. */
  Changed: 1,
  /** The symbol has been used since memory was last short. */
  Used: 2,
} as const;

/** An operator that keeps state for each symbol. `at` is the address of the symbol's record. */
export interface SymbolOperator {
  /** Sets up the zeroed section of a new symbol. */
  start?(at: number): void;
  /** Fills a zeroed section from the symbol's page. It may request further pages. */
  read(at: number, page: PageReader): void;
  /** Completes the sections that `read` began, once the pages that it wanted have arrived. */
  finishReading?(): Work<void>;
  /**
   * Adds its section to the symbol's page. `ticked` is false when no tick has come since the last snapshot. A
   * change of settings must then leave no trace, so that no result depends on when a symbol was looked at.
   */
  write(at: number, out: PageWriter, ticked: boolean): void;
  /** Requests the pages that it has to read before it can discard the section. Returns true once it needs no more. */
  mayDiscard?(at: number): boolean;
  /** Frees what the section refers to, as the symbol leaves memory. Its pages go too if it is `discarded`. */
  release?(at: number, discarded: boolean): void;
}

export function symbolAt({ words }: Arena, at: number): number {
  return words[2 * at + HeaderWord.Symbol];
}

/** Ordinals wrap at 2^32, so they are compared by their distance. */
export function arrivedBefore(ordinal: number, other: number): boolean {
  return ((ordinal - other) | 0) < 0;
}
