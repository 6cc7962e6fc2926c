import { SieveError } from '../errors';

export const ARITHMETIC = ['+', '-', '*', '/', '%'] as const;
export const COMPARISONS = ['==', '!=', '<', '<=', '>', '>='] as const;
/** As in JavaScript, these give one of their operands. */
export const CHOICES = ['&&', '||', '??'] as const;

/** The functions of numbers, with the least and the most arguments of each. */
export const NUMBER_FUNCTIONS = {
  abs: [1, 1],
  min: [1, Infinity],
  max: [1, Infinity],
  sqrt: [1, 1],
  ln: [1, 1],
  pow: [2, 2],
  floor: [1, 1],
} as const;

export type NumberFunction = keyof typeof NUMBER_FUNCTIONS;

interface Binary<Type, Operators extends readonly string[]> {
  readonly type: Type;
  readonly operator: Operators[number];
  readonly operands: readonly [Node, Node];
}

/** The whole language. `at` counts characters from 0, and `digits` is a whole number that a double would round. */
export type Node =
  | {
      readonly type: 'literal';
      readonly value: number | string | boolean | null;
      readonly digits?: string;
      readonly at: number;
    }
  | { readonly type: 'name'; readonly name: string; readonly at: number }
  | { readonly type: 'sign'; readonly operator: '+' | '-'; readonly operands: readonly [Node] }
  | { readonly type: 'not'; readonly operands: readonly [Node] }
  | Binary<'arithmetic', typeof ARITHMETIC>
  | Binary<'comparison', typeof COMPARISONS>
  | Binary<'choice', typeof CHOICES>
  | { readonly type: 'conditional'; readonly operands: readonly [Node, Node, Node] }
  | { readonly type: 'call'; readonly name: NumberFunction; readonly operands: readonly Node[] }
  /** The first operand is looked for among the others. */
  | { readonly type: 'in'; readonly operands: readonly Node[] }
  | { readonly type: 'has'; readonly operands: readonly [Node, Node] };

const SHOWN_EITHER_SIDE = 30;

/** Its message follows the name of the setting, and marks the place: `px / >>> scal`. */
export class ExpressionError extends SieveError {
  constructor(source: string, at: number, problem: string) {
    const [from, to] = [Math.max(at - SHOWN_EITHER_SIDE, 0), at + SHOWN_EITHER_SIDE];
    const before = `${from > 0 ? '…' : ''}${source.slice(from, at)}`;
    const after = `${source.slice(at, to)}${to < source.length ? '…' : ''}`;
    const excerpt = `${before} >>> ${after}`.replace(/\s+/g, ' ').trim();
    super('usage', 'expression', `has a mistake at character ${at + 1}, in "${excerpt}": ${problem}`);
  }
}
