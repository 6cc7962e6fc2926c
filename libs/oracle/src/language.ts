/** A value of the expression language. */
export type Plain = number | string | boolean | null;

const DECIMAL = /^ *[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)? *$/i;
const encoder = new TextEncoder();

export function numberOf(value: Plain): number | null {
  const number = value === null || (typeof value === 'string' && !DECIMAL.test(value)) ? NaN : Number(value);
  return Number.isFinite(number) ? number : null;
}

export function isTrue(value: Plain): boolean {
  return typeof value === 'string' ? !/^(|0|false)$/i.test(value) : Boolean(value);
}

function numeric(compute: (...numbers: number[]) => number): (...operands: Plain[]) => Plain {
  return (...operands) => {
    const numbers = operands.map(numberOf);
    return numbers.every((number) => number !== null) ? numberOf(compute(...numbers)) : null;
  };
}

function equal(a: Plain, b: Plain): boolean {
  if (a === null || b === null) return (a ?? '') === (b ?? '');
  if (typeof a === typeof b) return a === b;
  const spelled =
    typeof a !== 'number' && typeof b !== 'number' && `${a}`.toLowerCase() === `${b}`.toLowerCase();
  return spelled || order(a, b) === 0;
}

/** Negative where `a` comes first, and NaN where the two have no order. */
function order(a: Plain, b: Plain): number {
  const [one, two] = [numberOf(a), numberOf(b)];
  const areTexts = typeof a === 'string' && typeof b === 'string';
  if (one !== null && two !== null) {
    const areWhole = one === two && areTexts && [a, b].every((text) => /^ *[-+]?\d+ *$/.test(text));
    return areWhole ? Number(BigInt(a) - BigInt(b)) : one - two;
  }
  if (!areTexts) return NaN;
  const [first, second] = [encoder.encode(a), encoder.encode(b)];
  const at = first.findIndex((byte, index) => byte !== second[index]);
  return at < 0 ? first.length - second.length : first[at] - (second[at] ?? -1);
}

function among(wanted: Plain, ...items: Plain[]): boolean {
  return wanted !== null && items.some((item) => equal(wanted, item));
}

/** The operators and functions that need all of their operands. */
export const OPERATIONS: Readonly<Record<string, (...operands: Plain[]) => Plain>> = {
  '+': numeric((a, b) => a + b),
  '-': numeric((a, b) => a - b),
  '*': numeric((a, b) => a * b),
  '/': numeric((a, b) => a / b),
  '%': numeric((a, b) => a % b),
  'sign+': numeric((a) => a),
  'sign-': numeric((a) => -a),
  abs: numeric(Math.abs),
  min: numeric(Math.min),
  max: numeric(Math.max),
  sqrt: numeric(Math.sqrt),
  ln: numeric(Math.log),
  pow: numeric(Math.pow),
  floor: numeric(Math.floor),
  '==': equal,
  '!=': (a, b) => !equal(a, b),
  '<': (a, b) => order(a, b) < 0,
  '<=': (a, b) => order(a, b) <= 0,
  '>': (a, b) => order(a, b) > 0,
  '>=': (a, b) => order(a, b) >= 0,
  '!': (a) => !isTrue(a),
  in: among,
  has: (list, wanted) =>
    among(
      wanted,
      ...(typeof list === 'string' ? (list.match(/[^, ]+/g) ?? []) : list === null ? [] : [list]),
    ),
};
