import jsep from 'jsep';
import { didYouMean } from '../nearest';
import {
  ARITHMETIC,
  CHOICES,
  COMPARISONS,
  ExpressionError,
  NUMBER_FUNCTIONS,
  type Node,
  type NumberFunction,
} from './syntax';

const MAX_EXPRESSION_LENGTH = 2000;
/** How deeply brackets, calls and signs may be nested. */
const MAX_EXPRESSION_NESTING = 32;

const FUNCTIONS = new Map<string, readonly [number, number]>([
  ...Object.entries(NUMBER_FUNCTIONS),
  ['has', [2, 2]],
  ['col', [1, 1]],
]);
const INSTEAD = new Map([
  ['=', '=='],
  ['===', '=='],
  ['!==', '!='],
  ['&', '&&'],
  ['and', '&&'],
  ['|', '||'],
  ['or', '||'],
  ['**', 'pow(a, b)'],
  ['^', 'pow(a, b)'],
]);
const OPERATORS: readonly string[] = [...ARITHMETIC, ...COMPARISONS, ...CHOICES, 'in'];
const REST_OF_PATH = /(?:\.[\w$\u0080-\uffff]+)*/y;
const NAME_ADVICE = "Write a path like bids.0.price, and any other name like col('data.*.price').";

type Parsed = jsep.CoreExpression & { at?: number };

/** The parser's class, which the package exports without a type. */
const { Jsep } = jsep as unknown as {
  Jsep: new (source: string) => {
    index: number;
    readonly expr: string;
    readonly char: string;
    gobbleSpaces(): void;
    gobbleExpression(): Parsed | false;
    gobbleBinaryOp(): string | false;
    gobbleToken(): Parsed | false;
    gobbleTokenProperty(node: Parsed): Parsed;
    gobbleIdentifier(): jsep.Identifier;
    gobbleGroup(): Parsed;
    throwError(problem: string): never;
  };
};

jsep.addBinaryOp('in', jsep.binary_ops['<']);

/** Narrows jsep's grammar to one expression with our operators, reads dotted paths as names, and notes places. */
class Parser extends Jsep {
  #depth = 0;

  /** Reads an expression that must be followed by `end`, which is empty for the end of the text. */
  upTo(end: string): Parsed {
    const node = this.gobbleExpression();
    if (node && this.char === end) return node;
    if (this.char === '') this.throwError(node ? `Expected ${end}` : 'Expected a value');
    return this.#unexpected(/^\w+|^./su.exec(this.expr.slice(this.index))?.[0] ?? '');
  }

  override throwError(problem: string): never {
    const advice = /^\.?\*|^\.\w/.test(this.expr.slice(this.index - 1)) ? ` ${NAME_ADVICE}` : '';
    const sentence = `${problem[0].toLowerCase()}${problem.slice(1).trim()}.${advice}`;
    throw new ExpressionError(this.expr, Math.min(this.index, this.expr.length), sentence);
  }

  override gobbleGroup(): Parsed {
    this.index++;
    const node = this.upTo(')');
    this.index++;
    return node;
  }

  override gobbleBinaryOp(): string | false {
    const operator = super.gobbleBinaryOp();
    if (operator === false || OPERATORS.includes(operator)) return operator;
    this.index -= operator.length;
    return this.#unexpected(operator);
  }

  override gobbleToken(): Parsed | false {
    this.gobbleSpaces();
    const at = this.index;
    if (this.#depth++ > MAX_EXPRESSION_NESTING)
      this.throwError(`It is nested more than ${MAX_EXPRESSION_NESTING} deep`);
    const node = super.gobbleToken();
    this.#depth--;
    if (node) node.at ??= at;
    return node;
  }

  /** jsep would take the `?.` of `a ?.5 : 1` for optional chaining. */
  override gobbleTokenProperty(node: Parsed): Parsed {
    this.gobbleSpaces();
    return this.char === '?' ? node : super.gobbleTokenProperty(node);
  }

  override gobbleIdentifier(): jsep.Identifier {
    const node = super.gobbleIdentifier();
    REST_OF_PATH.lastIndex = this.index;
    const rest = REST_OF_PATH.exec(this.expr)?.[0] ?? '';
    this.index += rest.length;
    return { ...node, name: node.name + rest };
  }

  #unexpected(word: string): never {
    const instead = INSTEAD.get(word.toLowerCase());
    return this.throwError(`Unexpected ${JSON.stringify(word)}${instead ? `. Write ${instead}` : ''}`);
  }
}

/** Throws an `ExpressionError` for anything outside the language. */
export function parse(source: string): Node {
  const refuse = (at: number, problem: string): never => {
    throw new ExpressionError(source, at, problem);
  };

  function convert(parsed: jsep.Expression): Node {
    const node = parsed as Parsed;
    const at = placeOf(node);
    switch (node.type) {
      case 'Literal':
        if (typeof node.value === 'number') return numberLiteral(node.raw, at);
        return { type: 'literal', value: node.value as string | boolean | null, at };
      case 'Identifier':
        return { type: 'name', name: node.name, at };
      case 'ThisExpression':
        return { type: 'name', name: 'this', at };
      case 'UnaryExpression':
        return unary(node, at);
      case 'BinaryExpression':
        return binary(node);
      case 'ConditionalExpression':
        return {
          type: 'conditional',
          operands: [convert(node.test), convert(node.consequent), convert(node.alternate)],
        };
      case 'CallExpression':
        return call(node, at);
      case 'ArrayExpression':
        return refuse(at, "a list can only follow in, as in x in ['A', 'B'].");
      default:
        return refuse(at, `this is not a name. ${NAME_ADVICE}`);
    }
  }

  function numberLiteral(written: string, at: number): Node {
    const value = Number(written);
    if (!Number.isFinite(value)) refuse(at, `${written} is not a finite number.`);
    const rounded = /^-?\d+$/.test(written) && !Number.isSafeInteger(value);
    return { type: 'literal', value, at, ...(rounded && { digits: String(BigInt(written)) }) };
  }

  function unary({ operator, argument }: jsep.UnaryExpression, at: number): Node {
    if (operator === '-' && typeof argument.value === 'number')
      return numberLiteral(`-${(argument as jsep.Literal).raw}`, at);
    if (operator === '!') return { type: 'not', operands: [convert(argument)] };
    if (operator === '-' || operator === '+')
      return { type: 'sign', operator, operands: [convert(argument)] };
    return refuse(at, `unexpected ${JSON.stringify(operator)}.`);
  }

  function binary({ operator, left, right }: jsep.BinaryExpression): Node {
    if (operator === 'in') return among(left, right);
    const operands = [convert(left), convert(right)] as const;
    if (isOneOf(ARITHMETIC, operator)) return { type: 'arithmetic', operator, operands };
    if (isOneOf(COMPARISONS, operator)) return { type: 'comparison', operator, operands };
    if (isOneOf(CHOICES, operator)) return { type: 'choice', operator, operands };
    return refuse(placeOf(right), `unexpected ${JSON.stringify(operator)}.`);
  }

  function among(subject: jsep.Expression, list: jsep.Expression): Node {
    if (list.type !== 'ArrayExpression')
      refuse(
        placeOf(list),
        "in needs a list such as ['A', 'B']. For a record's own list, write has(list, x).",
      );
    const items = (list as jsep.ArrayExpression).elements.map(
      (item) => item ?? refuse(placeOf(list), 'the list has a comma too many.'),
    );
    return { type: 'in', operands: [subject, ...items].map(convert) };
  }

  function call({ callee, arguments: given }: jsep.CallExpression, at: number): Node {
    const name = callee.type === 'Identifier' ? (callee as jsep.Identifier).name : '';
    const known = [...FUNCTIONS.keys()];
    const [least, most] =
      FUNCTIONS.get(name) ??
      refuse(at, `there is no such function.${didYouMean(name, known)} They are ${known.join(', ')}.`);
    if (given.length < least || given.length > most) {
      const wanted = `${most > least ? 'at least ' : ''}${least} argument${least > 1 ? 's' : ''}`;
      refuse(at, `${name} takes ${wanted}, not ${given.length}.`);
    }
    if (name === 'has' && given[0].type === 'ArrayExpression') return among(given[1], given[0]);
    const operands = given.map(convert);
    const [first, second] = operands;
    if (name === 'has') return { type: 'has', operands: [first, second] };
    if (name !== 'col') return { type: 'call', name: name as NumberFunction, operands };
    return first.type === 'literal' && typeof first.value === 'string' && first.value !== ''
      ? { type: 'name', name: first.value, at }
      : refuse(at, "col takes a name in quotes, as in col('Gmt time').");
  }

  if (source.length > MAX_EXPRESSION_LENGTH)
    refuse(MAX_EXPRESSION_LENGTH, `it is longer than ${MAX_EXPRESSION_LENGTH} characters.`);
  return convert(new Parser(source).upTo(''));
}

function placeOf(node: jsep.Expression): number {
  return (node as Parsed).at ?? placeOf((node.left ?? node.test) as jsep.Expression);
}

function isOneOf<Word extends string>(words: readonly Word[], word: string): word is Word {
  return words.includes(word as Word);
}
