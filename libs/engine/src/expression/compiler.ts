import { sameBytes } from '../bytes';
import { didYouMean } from '../nearest';
import type { Expression } from './expression';
import { ExpressionError, type Node, type NumberFunction } from './syntax';
import { Value, ValueKind } from './value';

/**
 * The code that the host supplies for a name. It may run several times or not at all, and has to bind as tightly as a
 * call does.
 */
export type Operand =
  /** A finite double, or NaN for null. */
  | { readonly type: 'number'; readonly code: string }
  | { readonly type: 'boolean'; readonly code: string }
  /** An index into `words`. */
  | { readonly type: 'word'; readonly code: string; readonly words: readonly string[] }
  /** UTF-8 in a `DataView`. A length of 0 is null. */
  | { readonly type: 'text'; readonly view: string; readonly at: string; readonly length: string }
  /** A `Value` that no other name uses. */
  | { readonly type: 'value'; readonly code: string };

type NodeOf<Type> = Node & { readonly type: Type };

/** These are short enough for V8 always to inline them, so no double is boxed. */
const HELPERS = {
  finite: (a: number): number => (a - a === 0 ? a : NaN),
  power: (a: number, b: number): number => (a === a ? a ** b : NaN),
  sameNumber: (a: number, b: number): boolean => a === b || (a !== a && b !== b),
  numberAnd: (a: number, b: number): number => (a ? b : a),
  numberOr: (a: number, b: number): number => a || b,
  numberIfNull: (a: number, b: number): number => (a === a ? a : b),
  sameBytes,
};

const CALLS: Readonly<Record<NumberFunction, (operands: string) => string>> = {
  abs: (operands) => `Math.abs(${operands})`,
  min: (operands) => `Math.min(${operands})`,
  max: (operands) => `Math.max(${operands})`,
  sqrt: (operands) => `Math.sqrt(${operands})`,
  ln: (operands) => `finite(Math.log(${operands}))`,
  pow: (operands) => `finite(power(${operands}))`,
  floor: (operands) => `Math.floor(${operands})`,
};
const ORDERINGS = { '<': 'isBelow', '<=': 'isAtMost', '>': 'isAbove', '>=': 'isAtLeast' } as const;
const VALUE_CHOICES = { '&&': 'and', '||': 'or', '??': 'ifNull' } as const;
const NUMBER_CHOICES = { '&&': 'numberAnd', '||': 'numberOr', '??': 'numberIfNull' } as const;

/**
 * Turns expressions into JavaScript expressions for a host to put into its own generated code, which must be
 * compiled with `scope`. With `price` as a number and `side` as a word, `side == 'BUY' && price * 2 > 10` becomes
 * `((sides[row] === 1) && (finite(prices[row] * 2) > 10))`. The code allocates nothing.
 *
 * No user's text gets into the code. Names become the host's code, texts become constants in the scope, numbers are
 * printed afresh, and operators and functions come from fixed lists.
 */
export class ExpressionCompiler {
  /** The scope grows with each expression. Its constants are named `term0`, `term1` and so on. */
  readonly scope: Record<string, unknown> = { ...HELPERS };
  readonly #resolve: (name: string, expression: Expression) => Operand;
  #expression!: Expression;
  #constants = 0;

  /** For a name that it does not know, `resolve` throws `expression.unknownName(...)`. */
  constructor(resolve: (name: string, expression: Expression) => Operand) {
    this.#resolve = resolve;
  }

  /** Code for a finite double, or NaN for null. */
  number(expression: Expression): string {
    return this.#asNumber(this.operand(expression));
  }

  /** Code for true or false. */
  condition(expression: Expression): string {
    this.#expression = expression;
    return this.#condition(expression.root);
  }

  /** Code for a `Value`, which is valid until the code runs again. */
  value(expression: Expression): string {
    return this.#asValue(this.operand(expression));
  }

  /** The result in its own type. */
  operand(expression: Expression): Operand {
    this.#expression = expression;
    return this.#operand(expression.root);
  }

  /** Puts something in the scope, and returns its name. */
  constant(value: unknown): string {
    const name = `term${this.#constants++}`;
    this.scope[name] = value;
    return name;
  }

  #operand(node: Node): Operand {
    switch (node.type) {
      case 'literal':
        return this.#literal(node);
      case 'name':
        return this.#resolve(node.name, this.#expression);
      case 'sign':
        return number(`(${node.operator}${this.#number(node.operands[0])})`);
      case 'arithmetic':
        return number(
          `finite(${node.operands.map((each) => this.#number(each)).join(` ${node.operator} `)})`,
        );
      case 'call':
        return number(CALLS[node.name](node.operands.map((each) => this.#number(each)).join(', ')));
      case 'not':
        return boolean(`(!${this.#condition(node.operands[0])})`);
      case 'comparison':
        return boolean(this.#comparison(node));
      case 'in':
        return boolean(this.#among(node.operands[0], node.operands.slice(1)));
      case 'has':
        return boolean(`${this.#value(node.operands[0])}.has(${this.#value(node.operands[1])})`);
      case 'choice':
        return this.#choice(node);
      case 'conditional': {
        const [type, yes, no] = this.#alike(node.operands[1], node.operands[2]);
        return { type, code: `(${this.#condition(node.operands[0])} ? ${yes} : ${no})` };
      }
    }
  }

  #literal({ value, digits }: NodeOf<'literal'>): Operand {
    if (digits !== undefined)
      return { type: 'value', code: this.constant(Value.ofText(digits, ValueKind.Number)) };
    if (typeof value === 'string') return { type: 'value', code: this.constant(Value.ofText(value)) };
    if (typeof value === 'boolean') return boolean(String(value));
    return number(value === null ? 'NaN' : value < 0 ? `(${value})` : String(value));
  }

  #choice({ operator, operands }: NodeOf<'choice'>): Operand {
    const [type, left, right] = this.#alike(...operands);
    if (type === 'number') return number(`${NUMBER_CHOICES[operator]}(${left}, ${right})`);
    if (type === 'boolean') return boolean(`(${left} ${operator} ${right})`);
    return { type, code: `${left}.${VALUE_CHOICES[operator]}(${right})` };
  }

  /** Brings two operands to one type. */
  #alike(...nodes: [Node, Node]): ['number' | 'boolean' | 'value', string, string] {
    const [one, other] = nodes.map((node) => this.#operand(node));
    if (isPlain(one) && isPlain(other) && one.type === other.type) return [one.type, one.code, other.code];
    return ['value', this.#asValue(one), this.#asValue(other)];
  }

  #comparison({ operator, operands: [left, right] }: NodeOf<'comparison'>): string {
    if (operator === '==' || operator === '!=') {
      const [subject, other] = left.type === 'literal' ? [right, left] : [left, right];
      const equal = this.#equal(this.#operand(subject), other);
      return operator === '==' ? equal : `(!${equal})`;
    }
    const [one, other] = [this.#operand(left), this.#operand(right)];
    if (isPlain(one) || isPlain(other))
      return `(${this.#asNumber(one)} ${operator} ${this.#asNumber(other)})`;
    return `${this.#asValue(one)}.${ORDERINGS[operator]}(${this.#asValue(other)})`;
  }

  #equal(subject: Operand, node: Node): string {
    if (node.type === 'literal' && node.digits === undefined) {
      const { value, at } = node;
      if (typeof value === 'number') return `(${this.#asNumber(subject)} === ${value})`;
      if (typeof value === 'string' && subject.type === 'word')
        return `(${subject.code} === ${this.#indexOf(value, subject.words, at)})`;
      if (typeof value === 'string' && subject.type === 'text') {
        const { view, length } = Value.ofText(value);
        const same = `sameBytes(${subject.view}, ${subject.at}, ${length}, ${this.constant(view)}, 0)`;
        return `(${subject.length} === ${length} && ${same})`;
      }
    }
    const other = this.#operand(node);
    if (isPlain(subject) && isPlain(other))
      return `sameNumber(${this.#asNumber(subject)}, ${this.#asNumber(other)})`;
    return `${this.#asValue(subject)}.equals(${this.#asValue(other)})`;
  }

  /** Finds a word among a field's words. A word that the field can never have is reported as a mistake. */
  #indexOf(word: string, words: readonly string[], at: number): number {
    if (words.includes(word)) return words.indexOf(word);
    const problem = `this is not one of ${words.join(', ')}.${didYouMean(word, words)}`;
    throw new ExpressionError(this.#expression.source, at, problem);
  }

  #among(node: Node, items: readonly Node[]): string {
    const subject = this.#operand(node);
    const anyOf = (held: Operand): string =>
      items.map((item) => this.#equal(held, item)).join(' || ') || 'false';
    if (node.type === 'name') return `(${this.#isPresent(subject)} && (${anyOf(subject)}))`;
    // Repeating the subject's code would double its length at each level of nesting.
    const held = this.constant(new Value());
    return `(!${held}.copy(${this.#asValue(subject)}).isNull() && (${anyOf({ type: 'value', code: held })}))`;
  }

  #isPresent(operand: Operand): string {
    if (operand.type === 'number') return `!Number.isNaN(${operand.code})`;
    if (operand.type === 'text') return `${operand.length} > 0`;
    return operand.type === 'value' ? `!${operand.code}.isNull()` : 'true';
  }

  #condition(node: Node): string {
    if (node.type === 'choice' && node.operator !== '??')
      return `(${node.operands.map((each) => this.#condition(each)).join(` ${node.operator} `)})`;
    const operand = this.#operand(node);
    if (operand.type === 'boolean') return operand.code;
    return operand.type === 'number' ? `(!!${operand.code})` : `${this.#asValue(operand)}.isTrue()`;
  }

  #number(node: Node): string {
    return this.#asNumber(this.#operand(node));
  }

  #value(node: Node): string {
    return this.#asValue(this.#operand(node));
  }

  #asNumber(operand: Operand): string {
    if (operand.type === 'number') return operand.code;
    return operand.type === 'boolean' ? `(+${operand.code})` : `${this.#asValue(operand)}.number`;
  }

  #asValue(operand: Operand): string {
    switch (operand.type) {
      case 'value':
        return operand.code;
      case 'number':
        return `${this.constant(new Value())}.setNumber(${operand.code})`;
      case 'boolean':
        return `${this.constant(new Value())}.setBoolean(${operand.code})`;
      case 'text':
        return `${this.constant(new Value())}.setText(${operand.view}, ${operand.at}, ${operand.length})`;
      case 'word':
        return `${this.constant(operand.words.map((word) => Value.ofText(word)))}[${operand.code}]`;
    }
  }
}

const number = (code: string): Operand => ({ type: 'number', code });
const boolean = (code: string): Operand => ({ type: 'boolean', code });

function isPlain(operand: Operand): operand is Operand & { type: 'number' | 'boolean' } {
  return operand.type === 'number' || operand.type === 'boolean';
}
