import { didYouMean } from '../nearest';
import { parse } from './parser';
import { ExpressionError, type Node } from './syntax';

/** An expression whose syntax has been checked. What its names stand for is up to whoever compiles it. */
export class Expression {
  /** The names that the expression uses, in the order in which they first appear. */
  readonly names: readonly string[];
  /** A text that is equal for expressions which differ only in spaces, brackets, quotes or the spelling of numbers. */
  readonly canonical: string;
  readonly #places = new Map<string, number>();

  /** Throws an `ExpressionError` for a mistake. */
  constructor(
    readonly source: string,
    readonly root: Node = parse(source),
  ) {
    for (const node of nodesOf(root))
      if (node.type === 'name' && !this.#places.has(node.name)) this.#places.set(node.name, node.at);
    this.names = [...this.#places.keys()];
    this.canonical = print(root);
  }

  /** The error for a name that is not among the `known` ones. `what` they are is a noun, such as `column`. */
  unknownName(name: string, what: string, known: readonly string[]): ExpressionError {
    return this.mistakeAt(name, `there is no ${what} ${JSON.stringify(name)}.${didYouMean(name, known)}`);
  }

  /** An error that points at where the name first appears. */
  mistakeAt(name: string, problem: string): ExpressionError {
    return new ExpressionError(this.source, this.#places.get(name) ?? 0, problem);
  }

  /** The names whose values can be the result as they are. */
  passedNames(): string[] {
    return namesIn(outcomesOf(this.root));
  }

  /** True when the result is always the value of a name, or null. */
  onlyPasses(): boolean {
    return outcomesOf(this.root).every(
      (node) => node.type === 'name' || (node.type === 'literal' && node.value === null),
    );
  }

  /** The names that are used in arithmetic, ordered, or compared with a number. */
  numericNames(): string[] {
    const isText = (node: Node): boolean => node.type === 'literal' && typeof node.value === 'string';
    const operands = nodesOf(this.root).flatMap((node) => {
      if (isArithmetic(node)) return node.operands;
      if (node.type !== 'comparison' && node.type !== 'in') return [];
      const orders = node.type === 'comparison' && node.operator !== '==' && node.operator !== '!=';
      return node.operands.some(isNumber) || (orders && !node.operands.some(isText)) ? node.operands : [];
    });
    return namesIn(operands.flatMap(outcomesOf));
  }

  /** True only where it is plain that the condition is false while this name is null. */
  requires(name: string): boolean {
    const isNull = (node: Node): boolean =>
      node.type === 'name' ? node.name === name : isArithmetic(node) && node.operands.some(isNull);
    const isGiven = (node: Node): boolean => node.type === 'literal' && (node.value ?? '') !== '';
    const fails = (node: Node): boolean => {
      if (node.type === 'in') return isNull(node.operands[0]);
      if (node.type === 'has') return node.operands.some(isNull);
      if (node.type === 'choice' && node.operator !== '??')
        return node.operator === '&&' ? node.operands.some(fails) : node.operands.every(fails);
      if (node.type !== 'comparison') return isNull(node);
      if (node.operator === '!=' || !node.operands.some(isNull)) return false;
      return node.operator !== '==' || node.operands.some(isGiven);
    };
    return fails(this.root);
  }

  /** Takes `t * 1000` apart into `t` and 3, for a caller that can move a decimal point with no rounding. */
  withoutScale(): { readonly expression: Expression; readonly powerOfTen: number } {
    const { root } = this;
    if (root.type === 'arithmetic' && (root.operator === '*' || root.operator === '/')) {
      const [left, right] = root.operands;
      const [scaled, factor] =
        root.operator === '*' && left.type === 'literal' ? [right, left] : [left, right];
      const power = factor.type === 'literal' ? Math.log10(Number(factor.value)) : NaN;
      if (isNumber(factor) && Number.isInteger(power) && power !== 0) {
        const expression = new Expression(this.source, scaled);
        return { expression, powerOfTen: root.operator === '*' ? power : -power };
      }
    }
    return { expression: this, powerOfTen: 0 };
  }
}

function nodesOf(node: Node, found: Node[] = []): Node[] {
  found.push(node);
  if ('operands' in node) for (const operand of node.operands) nodesOf(operand, found);
  return found;
}

/** Returns the sub-expressions from which the node may take its value. */
function outcomesOf(node: Node): Node[] {
  if (node.type === 'choice') return node.operands.flatMap(outcomesOf);
  return node.type === 'conditional' ? node.operands.slice(1).flatMap(outcomesOf) : [node];
}

function namesIn(nodes: readonly Node[]): string[] {
  return [...new Set(nodes.flatMap((node) => (node.type === 'name' ? [node.name] : [])))];
}

function isArithmetic(node: Node): node is Node & { type: 'arithmetic' | 'sign' | 'call' } {
  return node.type === 'arithmetic' || node.type === 'sign' || node.type === 'call';
}

function isNumber(node: Node): boolean {
  return isArithmetic(node) || (node.type === 'literal' && typeof node.value === 'number');
}

function print(node: Node): string {
  if (node.type === 'literal') return node.digits ?? JSON.stringify(node.value);
  if (node.type === 'name') return `col(${JSON.stringify(node.name)})`;
  const operands = node.operands.map(print);
  const [first, second, third] = operands;
  switch (node.type) {
    case 'sign':
      return `${node.operator}(${first})`;
    case 'not':
      return `!${first}`;
    case 'conditional':
      return `(${first} ? ${second} : ${third})`;
    case 'call':
      return `${node.name}(${operands.join(', ')})`;
    case 'has':
      return `has(${first}, ${second})`;
    case 'in':
      return `(${first} in [${operands.slice(1).join(', ')}])`;
    default:
      return `(${first} ${node.operator} ${second})`;
  }
}
