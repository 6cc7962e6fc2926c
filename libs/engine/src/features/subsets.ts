import { Expression, type ExpressionCompiler } from '../expression';
import { Linker } from './linker';

/** A filter or an expression over the trade in hand. */
export interface Term {
  readonly code: string;
  /** The term's index in `terms`, where the window step puts its value for all the lanes that read it. */
  readonly slot: number;
}

/** The trades that pass `where`, and for which `of` is not null. Equal subsets are the same object. */
export interface Subset {
  readonly where: Term | undefined;
  readonly of: Term | undefined;
  /** Identifies the subset under any plan. It is empty for the subset of all trades. */
  readonly key: string;
}

export const ALL_TRADES: Subset = { where: undefined, of: undefined, key: '' };

/** Compiles each distinct filter and expression of a plan once. */
export class Subsets {
  /** Links all code that contains a term. */
  readonly linker: Linker;
  readonly scope: Record<string, unknown>;
  readonly #compiler: ExpressionCompiler;
  readonly #terms = new Map<string, Term>();
  readonly #subsets = new Map([[ALL_TRADES.key, ALL_TRADES]]);

  /** The compiler gives code over the stored trade at the address `trade`. */
  constructor(compiler: ExpressionCompiler) {
    this.#compiler = compiler;
    this.scope = this.#compiler.scope;
    this.linker = new Linker(this.scope);
  }

  get termCount(): number {
    return this.#terms.size;
  }

  /** Each half-life gets a subset of its own, so that a window has no room for those of other windows. */
  subsetOf({ where, of, halfLifeUs }: { where?: string; of?: string; halfLifeUs?: number }): Subset {
    let key = halfLifeUs === undefined ? '' : `:${halfLifeUs}`;
    const termOf = (role: 'condition' | 'number', source: string | undefined): Term | undefined => {
      if (source === undefined) return undefined;
      const expression = new Expression(source);
      const own = `:${role} ${expression.canonical}`;
      key += own;
      if (!this.#terms.has(own))
        this.#terms.set(own, { code: this.#compiler[role](expression), slot: this.#terms.size });
      return this.#terms.get(own);
    };
    const terms = { where: termOf('condition', where), of: termOf('number', of) };
    if (!this.#subsets.has(key)) this.#subsets.set(key, { ...terms, key });
    return this.#subsets.get(key) as Subset;
  }
}

/** Blocks that put the terms of these subsets into `terms`, each once. */
export function evaluateTerms(subsets: readonly Subset[]): string[] {
  const blocks = new Map<Term, string>();
  for (const { where, of } of subsets) {
    if (where) blocks.set(where, `terms[${where.slot}] = ${where.code} ? 1 : 0;`);
    if (of) blocks.set(of, `terms[${of.slot}] = ${of.code};`);
  }
  return [...blocks.values()];
}

/** Runs the body, with `value` declared, if the trade in hand is in the subset. Its terms may be in `terms` already. */
export function ifAmong({ where, of }: Subset, body: string, evaluated: boolean): string {
  const valued = of
    ? `const value = ${evaluated ? `terms[${of.slot}]` : of.code};
      if (value === value) { ${body} }`
    : body;
  return where ? `if (${evaluated ? `terms[${where.slot}] !== 0` : where.code}) { ${valued} }` : valued;
}
