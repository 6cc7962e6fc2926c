import { KIND_NAMES, Side, SIDE_NAMES, type TextColumn, type TickBatch } from '@ticksieve/engine';
import { TICK_FIELDS, TIME_FIELDS, TIME_UNITS, type TickField, type TimeUnit } from '../input-settings';
import { TextTable } from './text-table';

/** The columns of a `TickBatch` that have the given type. */
type ColumnsOf<T> = { [Name in keyof TickBatch]: TickBatch[Name] extends T ? Name : never }[keyof TickBatch];

/** The words of `kind` or `side`. */
export class Vocabulary {
  readonly #codes: ReadonlyMap<string, number>;
  /** The usual letter cases of each word. `codeOf` knows all the others. */
  readonly common: TextTable<number>;

  constructor(
    readonly names: readonly string[],
    abbreviations: Readonly<Record<string, number>> = {},
  ) {
    const words = [...names.map((name, code) => [name, code] as const), ...Object.entries(abbreviations)];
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
    return this.#codes.get(text.trim().toUpperCase());
  }
}

/** Where in a batch a field goes. */
export type Target =
  | { readonly type: 'text'; readonly column: ColumnsOf<TextColumn> }
  | { readonly type: 'number' | 'time'; readonly column: ColumnsOf<Float64Array> }
  | { readonly type: 'word'; readonly column: 'kind' | 'side'; readonly words: Vocabulary };

export const TARGETS: Readonly<Record<TickField, Target>> = {
  symbol: { type: 'text', column: 'symbol' },
  event_id: { type: 'text', column: 'eventId' },
  source: { type: 'text', column: 'source' },
  party: { type: 'text', column: 'party' },
  seq: { type: 'number', column: 'seq' },
  kind: { type: 'word', column: 'kind', words: new Vocabulary(KIND_NAMES) },
  side: { type: 'word', column: 'side', words: new Vocabulary(SIDE_NAMES, { B: Side.Buy, S: Side.Sell }) },
  price: { type: 'number', column: 'price' },
  qty: { type: 'number', column: 'qty' },
  bid: { type: 'number', column: 'bid' },
  bid_qty: { type: 'number', column: 'bidQty' },
  ask: { type: 'number', column: 'ask' },
  ask_qty: { type: 'number', column: 'askQty' },
  event_time: { type: 'time', column: 'timeUs' },
  arrival_time: { type: 'time', column: 'arrivalUs' },
};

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
