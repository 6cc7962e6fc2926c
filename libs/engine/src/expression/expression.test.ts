import { Interpreter, isTrue, numberOf, type Plain } from '@ticksieve/oracle';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compile } from '../tick/compile';
import { Expression, ExpressionCompiler, Value, ValueKind, type Operand } from './index';

const WORDS = ['UNKNOWN', 'BUY', 'SELL'];

function valueOf(plain: Plain) {
  if (typeof plain === 'string') return Value.ofText(plain);
  return typeof plain === 'boolean' ? new Value().setBoolean(plain) : new Value().setNumber(plain ?? NaN);
}

function plainOf(value: Value): Plain {
  if (value.kind === ValueKind.Text) return value.toString();
  if (value.kind === ValueKind.Boolean) return value.isTrue();
  return value.isNull() ? null : value.number + 0;
}

/** With `typed`, each name has the static type of its value, and `side` is a word. */
function build(source: string, record: Record<string, Plain> = {}, typed = false) {
  const compiler: ExpressionCompiler = new ExpressionCompiler((name, expression): Operand => {
    if (!Object.hasOwn(record, name)) throw expression.unknownName(name, 'field', Object.keys(record));
    const plain = record[name];
    const code = compiler.constant(valueOf(plain));
    if (!typed) return { type: 'value', code };
    if (name === 'side') return { type: 'word', code: String(WORDS.indexOf(plain as string)), words: WORDS };
    if (typeof plain === 'string')
      return { type: 'text', view: `${code}.view`, at: '0', length: `${code}.length` };
    return typeof plain === 'boolean'
      ? { type: 'boolean', code: `${plain}` }
      : { type: 'number', code: `${code}.number` };
  });
  const expression = new Expression(source);
  const code = `return [${compiler.number(expression)}, ${compiler.condition(expression)}, ${compiler.value(expression)}];`;
  const [number, condition, value] = compile<[number, boolean, Value]>(compiler.scope, code);
  return { code, number, condition, value: plainOf(value) };
}

const RECORD = {
  x: null,
  n: 5,
  t: '1.50',
  word: 'abc',
  yes: true,
  side: 'BUY',
  'a.0.b': 2,
  'Gmt time': 3,
  价格: 4,
};

describe.each([false, true])('with static types %s', (typed) => {
  test.each<[string, Plain]>([
    ['1 + 2 * 3 - 4 / 8 % 3', 6.5],
    ['1e4 * -2 - -.5', -19_999.5],
    ['- -n', 5],
    ["a.0.b + col('Gmt time') + 价格", 9],
    ['x + 1', null],
    ['1 / (1 / 0)', null],
    ['pow(x, 0) ?? ln(0) ?? sqrt(-1) ?? min(x, 1) ?? n % 0', null],
    ['max(1, t, abs(-n)) + floor(-1.5) + pow(2, 3) + ln(1) + sqrt(4)', 13],
    ['x < 1 || x <= x || x > -1 || x >= 0 || x in [0, null] || x', null],
    ["x == null && x == '' && x != 0 && x != false && !x && n != null && word != null", true],
    ['x ?? 1 + 2', 3],
    ['n ?? 0 > 9', 5],
    ['0 ?? 1', 0],
    ["0 || 'b'", 'b'],
    ['n && t', '1.50'],
    ['n + 1 in [6] == true && n in [-5, 2 + 3] && !(n in [])', true],
    ['yes ?.5 : 1', 0.5],
    ['x ? 1 : n > 9 ? 2 : 3', 3],
    ["t == 1.5 && t != '1.5' && t in [1.5] && t <= '1.5'", true],
    ["'9' < '10' && '9a' > '10' && word < 'abd'", true],
    ['word > 0 || word <= 0 || word == 0', false],
    ["t + '1'", 2.5],
    ["word + 'd' ?? '0x10' * 1 ?? '1e999' * 1", null],
    ["!'' && !'0' && !'fALSE' && !!'no'", true],
    ["'True' == yes && '1' == yes && 'no' != false", true],
    ['yes + (n > 1)', 2],
    ["has('12, 52 7', 52) && has('@ F', 'F') && has(n, 5) && has([1, 5], n)", true],
    ["has('152,520', 52) || has(x, 52) || has(word, x) || has(word, 'a')", false],
    ["side == 'BUY' && side in ['SELL', 'BUY'] && side != word", true],
    ["9007199254740993 != 9007199254740992 && '9007199254740993' == 9007199254740993", true],
    ["'-9007199254740993' < -9007199254740992", true],
  ])('%s is %j', (source, expected) => {
    expect(build(source, RECORD, typed).value).toBe(expected);
  });
});

test('typed operands become plain arithmetic and comparisons', () => {
  const compiler = new ExpressionCompiler((name) =>
    name === 'side'
      ? { type: 'word', code: 'sides[row]', words: WORDS }
      : { type: 'number', code: 'prices[row]' },
  );
  expect(compiler.condition(new Expression("side == 'BUY' && price * 2 > 10"))).toBe(
    '((sides[row] === 1) && (finite(prices[row] * 2) > 10))',
  );
});

test('equal expressions have one canonical text', () => {
  const { canonical, names } = new Expression('(qty>=1e4)&&col(\'venue\')!="D"');
  expect(canonical).toBe(new Expression("qty >= 10000 && venue != 'D'").canonical);
  expect(canonical).not.toBe(new Expression("qty >= '10000' && venue != 'D'").canonical);
  expect(names).toEqual(['qty', 'venue']);
});

test.each([
  ['n / wrd', 'character 5, in "n / >>> wrd": there is no field "wrd". Did you mean "word"?'],
  ['1 + sqr(n)', 'character 5, in "1 + >>> sqr(n)": there is no such function. Did you mean "sqrt"?'],
  ["side == 'buy'", 'this is not one of UNKNOWN, BUY, SELL. Did you mean "BUY"?'],
  ['n = 1', 'character 3, in "n >>> = 1": unexpected "=". Write ==.'],
  ['n and yes', 'Write &&'],
  ['n ** 2', 'Write pow(a, b)'],
  ['abs(data.*.px)', "col('data.*.price')"],
  ['a[0].b', 'bids.0.price'],
  ['n in t', 'has(list, x)'],
  ['pow(n)', 'pow takes 2 arguments, not 1'],
  ['col(word)', 'a name in quotes'],
  ['(n + 1', 'expected )'],
  ['', 'expected a value'],
  ['1e999', 'not a finite number'],
  [`${'('.repeat(33)}1${')'.repeat(33)}`, 'nested more than 32 deep'],
  [`${'!'.repeat(1999)}1`, 'nested more than 32 deep'],
  ['('.repeat(1e7), 'longer than 2000 characters'],
])('mistake %# is explained', (source, message) => {
  expect(() => build(source, RECORD, true)).toThrow(message);
});

test('the largest expressions compile, to code in proportion', () => {
  const nested = `${'('.repeat(30)}n${' in [1, 2, 3, 5])'.repeat(30)}`;
  for (const [source, expected] of [
    [`${'('.repeat(32)}1${')'.repeat(32)}`, 1],
    [`n${'+n'.repeat(999)}`, 5000],
    [`${'x||'.repeat(666)}t`, '1.50'],
    [`${'x?t:'.repeat(499)}n`, 5],
    [nested, true],
  ] as const) {
    const { value, code } = build(source, RECORD);
    expect(value).toBe(expected);
    expect(code.length).toBeLessThan(100 * source.length);
  }
});

describe('nothing outside the language is reached', () => {
  test.each([
    'constructor',
    '__proto__',
    'this',
    'this.constructor',
    'globalThis.process',
    'n.constructor',
    'term0',
    'Math.PI',
    "constructor('return 1')()",
    'toString(1)',
    '__proto__(1)',
    "'a'.constructor",
    "n['constructor']",
    'abs.call(1)',
    '(abs)(1)(2)',
    'n?.n',
    'n; n',
    'n, n',
    '(n, n)',
    'n /* a */',
    'n // a',
    '`${n}`',
    'n => n',
    'new n',
    '~n',
    '[n]',
    '{}',
  ])('%s is refused', (source) => {
    expect(() => build(source, RECORD)).toThrow('has a mistake at character');
  });

  test.each([
    "'",
    '"',
    '\\',
    '\n',
    '\u2028',
    '*/',
    '//',
    '`${1}`',
    "'); throw 1; ('",
    '__proto__',
    'constructor',
  ])('the text %j is only data, as a literal and as a name', (part) => {
    const text = `USER${part}`;
    const literal = `'${text.replace(/['\\]/g, '\\$&')}'`;
    for (const typed of [false, true]) {
      const { code, value } = build(
        `col(${literal}) == ${literal} ? ${literal} : 0`,
        { [text]: text },
        typed,
      );
      expect(value).toBe(text);
      expect(code).not.toContain('USER');
    }
  });

  test('any run of tokens is refused, or gives code made only of our own words', () => {
    const tokens = [
      ...'()[]\'"\\\n,.;?:!-+*/=<`$ 1e',
      '??',
      '&&',
      '==',
      ' in ',
      '/*',
      'n',
      'word',
      'this',
      'abs(',
      'col(',
      '__proto__',
    ];
    const own =
      /^(return|term\d+|number|finite|Math|abs|NaN|Number|isNaN|false|e|copy|equals|sameNumber|and|ifNull|number[A-Z]\w+|(set|is)[A-Z]\w+)$/;
    const property = fc.property(fc.array(fc.constantFrom(...tokens), { maxLength: 8 }), (parts) => {
      let code: string;
      try {
        ({ code } = build(parts.join(''), RECORD));
      } catch (error) {
        return (error as { code?: string }).code === 'expression';
      }
      return (code.match(/[A-Za-z_$][\w$]*/g) ?? []).every((word) => own.test(word));
    });
    fc.assert(property, { seed: 13, numRuns: 5000 });
  });
});

describe('against the interpreter of the oracle', () => {
  const OPERATORS = '+ - * / % == != < <= > >= && || ??'.split(' ');
  // Those without brackets hold the two parsers to the same precedence.
  const FORMS = [
    ...OPERATORS.flatMap((operator) => [`(# ${operator} #)`, `# ${operator} #`]),
    ...['- #', '!#', 'abs(#)', 'min(#, #)', 'max(#, #, #)', 'sqrt(#)', 'ln(#)', 'pow(#, #)', 'floor(#)'],
    ...['(# ? # : #)', '# ? # : #', '(# in [#, #])', 'has(#, #)', 'has([#, #], #)'],
  ];
  const PLAINS = [
    null,
    true,
    false,
    0,
    1,
    -1,
    2.5,
    10,
    1e308,
    '0',
    '1',
    '9',
    '10',
    '2.50',
    'a',
    'B',
    'FALSE',
    'true',
    'a, 1 B',
  ];
  const record = Object.fromEntries(PLAINS.map((plain, index) => [`v${index}`, plain]));
  const leaves = PLAINS.flatMap((value, index) => [`v${index}`, JSON.stringify(value)]);

  function terms(depth: number): fc.Arbitrary<string> {
    if (depth === 0) return fc.constantFrom(...leaves);
    const inner = fc.oneof(terms(0), terms(depth - 1));
    return fc
      .tuple(fc.constantFrom(...FORMS), inner, inner, inner)
      .map(([form, ...parts]) => form.replace(/#/g, () => parts.shift()!));
  }

  test('random expressions give the same result, with and without static types', () => {
    const property = fc.property(terms(4), fc.boolean(), (source, typed) => {
      const value = new Interpreter(source).evaluate((name) => record[name]);
      const result = build(source, record, typed);
      expect(result.value).toBe(typeof value === 'number' ? value + 0 : value);
      expect(result.condition).toBe(isTrue(value));
      expect(result.number + 0).toBe((numberOf(value) ?? NaN) + 0);
      expect(build(new Expression(source).canonical, record, typed).value).toBe(result.value);
    });
    fc.assert(property, { seed: 13, numRuns: 2500 });
  });
});
