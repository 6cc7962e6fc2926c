import type { Subset } from './subsets';

/*
 * A lane is one running figure over a window's trades. Its pieces are source text, from which the plan compiler
 * writes the window step. That text can use `price`, `qty` and `side` of the trade in hand, which is never void.
 * The lanes of an expression can use its `value` too, which is never null.
 */

/**
 * A sum, from which a trade that leaves is subtracted. It is kept as a pair of doubles, the second holding what the
 * first has rounded away, so it is exact unless its terms differ by some fifteen orders of magnitude.
 */
export interface Sum {
  readonly name: string;
  readonly term: string;
  /** Keeps a pair of doubles for each side. A trade changes only the pair of its own side. */
  readonly bySide?: boolean;
}

/**
 * A figure that cannot be subtracted from. When a trade leaves, it is put together again from the summaries
 * of the trades that remain. Each piece is given the text that stands for each of its fields.
 */
export interface Fold<Field extends string = string> {
  readonly name: string;
  /** Each field's value for no trades. */
  readonly empty: Readonly<Record<Field, number>>;
  /**
   * Returns code that adds a trade after the `count` that the fold holds. `at` is the address of the fold's first
   * field.
   */
  add(own: Record<Field, string>, at: string): string;
  /**
   * Returns code that adds the `laterCount` trades which follow the fold's own `count`. The later run is never empty.
   */
  merge(own: Record<Field, string>, later: Record<Field, string>, at: string, laterAt: string): string;
  /**
   * Returns an expression that takes out a trade which leaves, and is false if the fold must then be rebuilt. Only a
   * fold that ignores order can have one.
   */
  remove?(own: Record<Field, string>): string;
  /**
   * Returns code that takes in the trade which has become the first. Only a fold of the first and last trades can have
   * it.
   */
  restart?(own: Record<Field, string>): string;
}

export type Lane = Sum | Fold;

export function isSum(lane: Lane): lane is Sum {
  return 'term' in lane;
}

/** True for a fold that only picks among the trades, and so has the same value however they are grouped. */
export function isPick(lane: Fold): boolean {
  return lane.remove !== undefined || lane.restart !== undefined;
}

/** How a formula reads its window. The window keeps exactly the figures that its formulas read. */
export interface WindowReader {
  /** The number of trades that are not void. */
  readonly count: string;
  /** Reads a sum: over one side if it is kept by side, or else over all trades. */
  sum(lane: Sum, side?: number): string;
  fold<Field extends string>(lane: Fold<Field>): Record<Field, string>;
  /** The address of a fold's first field. */
  addressOf(lane: Fold): string;
  distinctParties(): string;
  /** The same window, in which only these trades count. */
  only(subset: Subset): WindowReader;
}

/** Source text for a feature's value. Anything that is not finite becomes null. */
export type Formula = (window: WindowReader) => string;
