import { isTrue, OPERATIONS, type Plain } from './language';
import { treeOf, type Tree } from './syntax-tree';

export type Scope = (name: string) => Plain;

/** An expression, evaluated by walking its tree. */
export class Interpreter {
  readonly names: readonly string[];
  readonly #tree: Tree;

  constructor(source: string) {
    this.#tree = treeOf(source);
    this.names = [...new Set(namesIn(this.#tree))];
  }

  evaluate(scope: Scope): Plain {
    return valueOf(this.#tree, scope);
  }
}

const known = new Map<string, Interpreter>();

export function interpreterOf(source: string): Interpreter {
  const interpreter = known.get(source) ?? new Interpreter(source);
  known.set(source, interpreter);
  return interpreter;
}

function namesIn(tree: Tree): string[] {
  return 'name' in tree ? [tree.name] : 'operands' in tree ? tree.operands.flatMap(namesIn) : [];
}

function valueOf(tree: Tree, scope: Scope): Plain {
  if ('literal' in tree) return tree.literal;
  if ('name' in tree) return scope(tree.name);
  const operands = tree.operands.map((operand) => valueOf(operand, scope));
  const [a, b, c] = operands;
  switch (tree.operator) {
    case '?':
      return isTrue(a) ? b : c;
    case '&&':
      return isTrue(a) ? b : a;
    case '||':
      return isTrue(a) ? a : b;
    case '??':
      return a ?? b;
    default:
      return OPERATIONS[tree.operator](...operands);
  }
}
