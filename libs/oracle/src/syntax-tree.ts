import type { Plain } from './language';

export type Tree =
  | { readonly literal: Plain }
  | { readonly name: string }
  | { readonly operator: string; readonly operands: readonly Tree[] };

const TOKEN =
  /(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[\w$\u0080-\uffff][\w$.\u0080-\uffff]*|[=!<>]=|&&|\|\||\?\?|\S/gis;
/** From the loosest binding to the tightest. */
const LEVELS = [
  ['||', '??'],
  ['&&'],
  ['==', '!='],
  ['<', '<=', '>', '>=', 'in'],
  ['+', '-'],
  ['*', '/', '%'],
];
const KEYWORDS = new Map<string, Plain>(Object.entries({ true: true, false: false, null: null }));
const ESCAPES = new Map(Object.entries({ n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', v: '\v' }));

/** Reads an expression that the configuration has let through, so it explains no mistakes. */
export function treeOf(source: string): Tree {
  const tokens: string[] = (source.match(TOKEN) ?? []).toReversed();

  function next(): string {
    const token = tokens.pop();
    if (token === undefined) throw new Error(`The expression ${source} ends too soon.`);
    return token;
  }

  function takes(token: string): boolean {
    return tokens.at(-1) === token && next() === token;
  }

  function followedBy(token: string): Tree {
    const tree = conditional();
    if (!takes(token)) throw new Error(`The expression ${source} lacks a ${token}.`);
    return tree;
  }

  function listUpTo(closing: string): Tree[] {
    const items: Tree[] = [];
    while (!takes(closing)) if (!takes(',')) items.push(conditional());
    return items;
  }

  function conditional(): Tree {
    const test = binary(0);
    return takes('?') ? { operator: '?', operands: [test, followedBy(':'), conditional()] } : test;
  }

  function binary(level: number): Tree {
    if (level === LEVELS.length) return operand();
    let left = binary(level + 1);
    while (LEVELS[level].includes(tokens.at(-1) ?? '')) {
      const operator = next();
      const right = operator === 'in' && takes('[') ? listUpTo(']') : [binary(level + 1)];
      left = { operator, operands: [left, ...right] };
    }
    return left;
  }

  function operand(): Tree {
    const token = next();
    if (token === '(') return followedBy(')');
    if (token === '[') return { operator: 'list', operands: listUpTo(']') };
    if (token === '!') return { operator: '!', operands: [operand()] };
    if (token === '-' || token === '+') return { operator: `sign${token}`, operands: [operand()] };
    if (/^[\d.]/.test(token)) return { literal: Number(token) };
    if (/^['"]/.test(token))
      return { literal: token.slice(1, -1).replace(/\\(.)/gs, (_, sign) => ESCAPES.get(sign) ?? sign) };
    if (takes('(')) return call(token, listUpTo(')'));
    const literal = KEYWORDS.get(token);
    return literal === undefined ? { name: token } : { literal };
  }

  const tree = conditional();
  if (tokens.length > 0) throw new Error(`The expression ${source} goes on after its end.`);
  return tree;
}

function call(operator: string, operands: readonly Tree[]): Tree {
  const [first, second] = operands;
  if (operator === 'col' && 'literal' in first) return { name: String(first.literal) };
  if (operator === 'has' && 'operator' in first && first.operator === 'list')
    return { operator: 'in', operands: [second, ...first.operands] };
  return { operator, operands };
}
