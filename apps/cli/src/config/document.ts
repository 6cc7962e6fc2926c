import { SieveError } from '@ticksieve/engine';
import {
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type Document,
  type Pair,
} from 'yaml';

export type Environment = Readonly<Record<string, string | undefined>>;
export type SettingPath = readonly PropertyKey[];

/** Marks a value that `init` proposed and nobody has checked. */
export const TODO_TAG = '!TODO';

const MOST_ALIASES = 10_000;
const REFERENCE = /\$(\$?)\{([A-Za-z_]\w*)(?::-([^}\n]*))?\}/g;
// Private-use characters, which are legal in every kind of YAML scalar. `${` is not, inside brackets.
const PLACEHOLDER = /\uE000(\d+)\uE001/g;
/** Under these keys every word is the feed's own, `null` too. */
const FEED_TEXT = new Set(['fields', 'constants', 'values', 'skip']);

export function configError(message: string, cause?: unknown): SieveError {
  return new SieveError('usage', 'config_invalid', message, { cause });
}

/**
 * A YAML file as maps, lists and the text that was typed: `000001` and `1.10` keep their digits.
 * Variables are filled in after parsing, so a value can never add structure.
 */
export class ConfigDocument {
  readonly value: unknown;
  readonly #name: string;
  readonly #lines = new LineCounter();
  readonly #document: Document;
  readonly #references: RegExpExecArray[] = [];

  constructor(source: string, name: string, environment: Environment) {
    this.#name = name;
    // YAML counts a lone CR as a line end, but the parser does not, and one comment would swallow the file.
    const lines = source.split(/\r\n?|\n/);
    checkCharacters(lines, name);
    const masked = lines.join('\n').replace(REFERENCE, (reference) => {
      const index = this.#references.push(...reference.matchAll(REFERENCE)) - 1;
      return `\uE000${index}\uE001`;
    });
    // A pretty error quotes its line, which may hold a password.
    const options = { schema: 'failsafe', merge: true, prettyErrors: false, lineCounter: this.#lines };
    this.#document = parseDocument(masked, options);
    const open = this.#document.warnings.filter(({ pos }) => masked.slice(pos[0], pos[1]) === TODO_TAG);
    if (open.length > 0) {
      const advice = `this line is still marked ${TODO_TAG}. Check its value, then delete the mark.`;
      throw configError(open.map(({ pos }) => `${this.#at(pos[0])}: ${advice}`).join('\n'));
    }
    const [fault] = [...this.#document.errors, ...this.#document.warnings];
    if (fault?.code === 'MULTIPLE_DOCS')
      throw configError(`${this.#at(fault.pos[0])}: a second YAML document starts here`);
    if (fault) throw configError(`${this.#at(fault.pos[0])}: not valid YAML: ${withoutQuotation(fault)}`);
    visit(this.#document, {
      Pair: (_, pair, parents) => (isUnset(pair, parents) ? visit.REMOVE : undefined),
      Scalar: (_, node) => {
        // YAML takes the `!` of `when: ! cancelled` for a tag, and would drop it.
        if (node.tag === '!')
          throw configError(`${this.#at(node.range?.[0] ?? 0)}: a value that starts with ! needs quotes`);
        if (typeof node.value !== 'string') return;
        node.value = node.value.replace(PLACEHOLDER, (_match, index: string) =>
          this.#expand(Number(index), environment, node.range?.[0] ?? 0),
        );
      },
      Alias: (_, node) => {
        if (!node.resolve(this.#document))
          throw configError(
            `${this.#at(node.range?.[0] ?? 0)}: a value that starts with * needs quotes, or an anchor`,
          );
      },
    });
    this.value = this.#plainValue();
  }

  get isEmpty(): boolean {
    return this.#document.contents === null;
  }

  has(path: SettingPath): boolean {
    return this.#document.hasIn(path);
  }

  /** The file and line of a setting, or of the nearest thing around it that is written. */
  locate(path: SettingPath): string {
    let node: unknown = this.#document.contents;
    let offset = 0;
    for (const step of path) {
      const pair = isMap(node)
        ? node.items.find(({ key }) => isScalar(key) && key.value === step)
        : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      const written = pair?.key ?? node;
      if (isNode(written)) offset = written.range?.[0] ?? offset;
    }
    return this.#at(offset);
  }

  #plainValue(): unknown {
    try {
      return this.#document.toJS({ maxAliasCount: MOST_ALIASES }) || {};
    } catch (error) {
      throw configError(`${this.#name}: not valid YAML: ${(error as Error).message}`, error);
    }
  }

  #expand(index: number, environment: Environment, offset: number): string {
    const [reference, escaped, variable, fallback] = this.#references[index];
    if (escaped) return reference.slice(1);
    const value = fallback === undefined ? environment[variable] : environment[variable] || fallback;
    if (value === undefined)
      throw configError(`${this.#at(offset)}: the environment variable ${variable} is not set`);
    return value;
  }

  #at(offset: number): string {
    return `${this.#name}:${this.#lines.linePos(offset).line}`;
  }
}

/** Faults that an editor does not show. Comments may hold anything. */
function checkCharacters(lines: readonly string[], name: string): void {
  lines.forEach((line, index) => {
    const code = line.replace(/(^| )#.*/, '');
    if (/[\0\uFFFD]/.test(code)) throw configError(`${name} is not UTF-8 text. Save it as UTF-8.`);
    if (/(^[ -]*|:)\u00A0|\u00A0 *($|#)/.test(code)) {
      throw configError(`${name}:${index + 1}: this line has a no-break space. Type a plain space there.`);
    }
  });
}

/** Some of the parser's messages end in the text that it met. */
function withoutQuotation({ code, message }: { code: string; message: string }): string {
  return code === 'TAG_RESOLVE_FAILED' ? 'a value that starts with ! needs quotes' : message.split(': ')[0];
}

/** `key:`, `key: ~` and `key: null` leave a setting at its default. */
function isUnset({ value }: Pair, parents: readonly unknown[]): boolean {
  if (!isScalar(value) || value.type !== 'PLAIN' || !['', '~', 'null'].includes(String(value.value)))
    return false;
  return !parents.some((parent) => FEED_TEXT.has(String((parent as Partial<Pair>).key)));
}
