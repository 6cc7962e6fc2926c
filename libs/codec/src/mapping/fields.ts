import { type Field, type NumberField, type TextField, type WordField } from '@ticksieve/engine';
import {
  MAPPED_FIELDS,
  TICK_FIELDS,
  TIME_FIELDS,
  TIME_UNITS,
  type InputSettings,
  type TickField,
  type TimeUnit,
} from '../input-settings';
import { TextTable } from './text-table';

/** The words of `kind` or `side`. */
export class Vocabulary {
  readonly #codes: ReadonlyMap<string, number>;
  /** The usual letter cases of each word. `codeOf` knows all the others. */
  readonly common: TextTable<number>;

  constructor(
    readonly names: readonly string[],
    abbreviations: Readonly<Record<string, string>> = {},
  ) {
    const words = [...names, ...Object.keys(abbreviations)].map(
      (word) => [word, names.indexOf(abbreviations[word] ?? word)] as const,
    );
    this.#codes = new Map(words);
    const cases = (word: string): string[] => [
      word,
      word.toLowerCase(),
      word[0] + word.slice(1).toLowerCase(),
    ];
    this.common = new TextTable(
      words.flatMap(([word, code]) => cases(word).map((text) => [text, code] as const)),
    );
  }

  codeOf(text: string): number | undefined {
    return this.#codes.get(text.normalize('NFKC').trim().replace(/\.$/, '').toUpperCase());
  }
}

/** Where in a batch a field goes. */
export type Target =
  | { readonly type: 'text'; readonly column: TextField['column'] }
  | { readonly type: 'number' | 'time'; readonly column: NumberField['column'] }
  | { readonly type: 'word'; readonly column: WordField['column']; readonly words: Vocabulary };

function targetOf(field: Field): Target {
  if (field.type === 'text') return { type: 'text', column: field.column };
  if (field.type !== 'word') return { type: field.type === 'time' ? 'time' : 'number', column: field.column };
  return { type: 'word', column: field.column, words: new Vocabulary(field.words, field.abbreviations) };
}

export const TARGETS = Object.fromEntries(
  [...MAPPED_FIELDS].map(([name, field]) => [name, targetOf(field)]),
) as Readonly<Record<TickField, Target>>;

/** The power of ten that turns each unit into microseconds. */
export const UNIT_SHIFTS: Readonly<Record<TimeUnit, number>> = { s: 6, ms: 3, us: 0, ns: -3 };

/** Reads a name like `price` or `event_time_ms`. */
export function parseFieldName(name: string): { field: TickField; unit?: TimeUnit } | undefined {
  const field = TICK_FIELDS.find((known) => known === name);
  if (field !== undefined) return { field };
  for (const time of TIME_FIELDS) {
    const unit = TIME_UNITS.find((suffix) => name === `${time}_${suffix}`);
    if (unit !== undefined) return { field: time, unit };
  }
  return undefined;
}

/** The tick field that a name in `dedup.key` stands for. A `total_qty` that is not mapped is a column like any other. */
export function keyFieldOf(name: string, { fields }: InputSettings): TickField | undefined {
  return name === 'total_qty' && fields?.total_qty === undefined ? undefined : parseFieldName(name)?.field;
}
