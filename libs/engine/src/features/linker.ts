import { compile, compileShared } from '../tick/compile';

/** Fewer blocks than this run faster when they are written out than in a loop. */
const FEWEST_ROLLED = 5;
/** V8 does not optimise very long functions. */
const MOST_CHARACTERS = 16_000;
const SMALL_INTEGER = 2 ** 29;

/**
 * Matches a comment, or a token in which similar pieces of source may differ: a number, or a numbered name in the
 * scope.
 */
const PARTICULAR = /(\/\/.*|\b(?:term|table|part)\d+\b|(?<![\w.])\d+(?:\.\d+)?(?:e[+-]?\d+)?)/;
/**
 * Matches the end of the text before an offset. Integers can be added in any order, so a record's addresses can share a
 * sum.
 */
const ADDRESS = /\b(?:section|series|window|outAt) \+ $/;
const NAME = /[A-Za-z_]\w*/g;

/** The context in which blocks of statements run, which says what a function that holds some of them needs. */
export interface Setting {
  readonly parameters: string;
  /** Declares what else the blocks use. */
  readonly prelude?: string;
  /** True where a block may `return false` to wait for a page. */
  readonly mayWait?: boolean;
}

/**
 * One text for several pieces of source that differ only in numbers and numbered names. `row` says which piece is
 * meant.
 */
interface Template {
  readonly members: readonly number[];
  readonly source: string;
}

/**
 * Keeps the code of a large plan small. Written out, a thousand features are a megabyte of machine code, which
 * the processor would fetch again for each tick. So pieces that are alike share their code, and tables hold the rest.
 */
export class Linker {
  readonly #scope: Record<string, unknown>;
  readonly #names = new Map<string, string>();

  /** The scope may grow, and the linker adds to it. */
  constructor(scope: Record<string, unknown>) {
    this.#scope = scope;
  }

  compile<Compiled>(source: string): Compiled {
    const used = [...new Set(source.match(NAME))].filter((name) => Object.hasOwn(this.#scope, name));
    if (used.length === 0) return compileShared(source);
    return compile(Object.fromEntries(used.map((name) => [name, this.#scope[name]])), source);
  }

  /** Compiles each expression. Expressions that differ only in numbers become closures of the same code. */
  compileEach<Compiled>(expressions: readonly string[]): Compiled[] {
    const compiled = new Array<Compiled>(expressions.length);
    for (const { members, source } of this.#templates(expressions, (text) => `return ${text};`)) {
      const make = this.compile<(row: number) => Compiled>(`return (row) => { ${source} };`);
      members.forEach((member, row) => (compiled[member] = make(row)));
    }
    return compiled;
  }

  /** For each block, whether `sequence` would put it into a loop with others. */
  shareCode(blocks: readonly string[]): boolean[] {
    const rolled = new Set(
      alike(blocks.map(tokensOf)).flatMap((members) => (members.length < FEWEST_ROLLED ? [] : members)),
    );
    return blocks.map((_, member) => rolled.has(member));
  }

  /** Source that runs each block once, in any order. */
  sequence(blocks: readonly string[], { parameters, prelude = '', mayWait }: Setting): string {
    const statements = this.#templates(blocks, (text) => `{ ${text} }`).map(({ members, source }) =>
      members.length === 1
        ? source
        : `// This and ${members.length - 1} like it
          for (let row = 0; row < ${members.length}; row++) { ${source} }`,
    );
    const parts = inParts(statements, ({ length }) => length, MOST_CHARACTERS);
    if (parts.length <= 1) return statements.join('\n');
    const callOf = (part: readonly string[]): string => {
      const source = `return function part(${parameters}) { ${prelude}\n${part.join('\n')}\nreturn true; };`;
      const call = `${this.#name('part', source, () => this.compile(source))}(${parameters})`;
      return mayWait ? `if (!${call}) return false;` : `${call};`;
    };
    return parts.map(callOf).join('\n');
  }

  #templates(texts: readonly string[], wrap: (text: string) => string): Template[] {
    const tokens = texts.map(tokensOf);
    return alike(tokens).flatMap((members) => {
      if (members.length < FEWEST_ROLLED)
        return members.map((member) => ({ members: [member], source: wrap(texts[member]) }));
      const tables = new Set<string>();
      // A loop within this one has variables of its own, which must not hide these.
      const first = new Set(texts[members[0]].match(/\bown\d+/g)).size;
      const text = tokens[members[0]].map((token, place) => {
        if (place % 2 === 0 || kindOf(token) === 'comment') return token;
        const column = members.map((member) => tokens[member][place]);
        if (column.every((other) => other === token)) return token;
        const [table, base] = this.#tabulate(column);
        const cell = `own${first + [...tables.add(table)].indexOf(table)}`;
        if (base === undefined) return cell;
        return ADDRESS.test(tokens[members[0]][place - 1]) ? `${cell} + ${base}` : `(${base} + ${cell})`;
      });
      const cells = [...tables].map((table, index) => `const own${first + index} = ${table}[row];`);
      return [{ members, source: `${cells.join(' ')}\n${wrap(text.join(''))}` }];
    });
  }

  /**
   * Puts a column of tokens into a table. Integers count from the first, so all the addresses in a record share one
   * table.
   */
  #tabulate(column: readonly string[]): [table: string, base?: number] {
    if (kindOf(column[0]) !== 'number')
      return [this.#name('table', column.join(), () => column.map((name) => this.#scope[name]))];
    const numbers = column.map(Number);
    if (!numbers.every((number) => Number.isInteger(number) && number < SMALL_INTEGER))
      return [this.#name('table', column.join(), () => Float64Array.from(numbers))];
    const shifts = Int32Array.from(numbers, (number) => number - numbers[0]);
    return [this.#name('table', `+${shifts.join()}`, () => shifts), numbers[0]];
  }

  #name(kind: 'table' | 'part', content: string, make: () => unknown): string {
    let name = this.#names.get(content);
    if (name === undefined) {
      this.#names.set(content, (name = `${kind}${this.#names.size}`));
      this.#scope[name] = make();
    }
    return name;
  }
}

/** Splits source into tokens. Those at odd indexes are the ones in which similar pieces may differ. */
function tokensOf(text: string): string[] {
  return text.split(PARTICULAR);
}

/** Groups the indexes of the texts by their shape. */
function alike(tokens: readonly (readonly string[])[]): number[][] {
  const groups = new Map<string, number[]>();
  tokens.forEach((own, member) => {
    const shape = own.map((token, place) => (place % 2 === 0 ? token : kindOf(token))).join('#');
    (groups.get(shape) ?? (groups.set(shape, []).get(shape) as number[])).push(member);
  });
  return [...groups.values()];
}

function kindOf(particular: string): 'comment' | 'number' | 'name' {
  return particular[0] === '/' ? 'comment' : particular[0] <= '9' ? 'number' : 'name';
}

/** Cuts a list into runs of about `most` in weight. */
export function inParts<T>(items: readonly T[], weigh: (item: T) => number, most: number): T[][] {
  const parts: T[][] = [];
  let weight = Infinity;
  for (const item of items) {
    if (weight >= most) [weight, parts[parts.length]] = [0, []];
    parts[parts.length - 1].push(item);
    weight += weigh(item);
  }
  return parts;
}
