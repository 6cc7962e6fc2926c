export const KIND_NAMES = ['TRADE', 'QUOTE', 'CANCEL', 'CORRECT', 'RELEASE'] as const;
export const SIDE_NAMES = ['UNKNOWN', 'BUY', 'SELL'] as const;

export const MAX_SYMBOL_BYTES = 64;
const MAX_ID_BYTES = 256;
export const MAX_KEY_BYTES = 1024;
export const MAX_LABEL_BYTES = 256;

const TABLE = [
  { name: 'symbol', column: 'symbol', type: 'text', maxBytes: MAX_SYMBOL_BYTES, written: 'always' },
  { name: 'event_time_us', column: 'timeUs', type: 'time', absent: NaN, written: 'always' },
  { name: 'event_id', column: 'eventId', type: 'text', maxBytes: MAX_ID_BYTES },
  // The joined `dedup.key` fields. Where present, they stand for `event_id` in the tick's identity.
  {
    name: 'dedup_key',
    column: 'dedupKey',
    type: 'text',
    maxBytes: MAX_KEY_BYTES,
    setting: 'dedup.key',
    written: 'never',
  },
  { name: 'source', column: 'source', type: 'text', maxBytes: MAX_LABEL_BYTES, written: 'always' },
  { name: 'seq', column: 'seq', type: 'integer' },
  { name: 'kind', column: 'kind', type: 'word', words: KIND_NAMES, written: 'always' },
  {
    name: 'side',
    column: 'side',
    type: 'word',
    words: SIDE_NAMES,
    abbreviations: { B: 'BUY', S: 'SELL' },
    written: 'always',
  },
  { name: 'price', column: 'price', type: 'amount' },
  { name: 'qty', column: 'qty', type: 'amount' },
  // A running volume. The engine derives a trade's `qty` from it, and that is what a written tick shows.
  { name: 'total_qty', column: 'totalQty', type: 'amount', written: 'never' },
  { name: 'bid', column: 'bid', type: 'amount', quoteOnly: true },
  { name: 'bid_qty', column: 'bidQty', type: 'amount', quoteOnly: true },
  { name: 'ask', column: 'ask', type: 'amount', quoteOnly: true },
  { name: 'ask_qty', column: 'askQty', type: 'amount', quoteOnly: true },
  { name: 'party', column: 'party', type: 'text', maxBytes: MAX_LABEL_BYTES },
  // The earliest arrival that the record itself states.
  { name: 'arrival_time_us', column: 'arrivalUs', type: 'time', absent: Infinity, written: 'never' },
] as const;

type Entry<Type> = Extract<(typeof TABLE)[number], { type: Type }>;

interface Described<Type> {
  /** The name in a plain tick and in the outputs. */
  readonly name: Entry<Type>['name'];
  /** The name in a `TickBatch`. */
  readonly column: Entry<Type>['column'];
  readonly type: Type;
  /** Whether a written tick has the field. The default is a field that may be null. */
  readonly written?: 'always' | 'never';
  /** The setting that fills the field, where no input column does. Messages use this name. */
  readonly setting?: string;
}

export interface TextField extends Described<'text'> {
  readonly maxBytes: number;
}

export interface NumberField extends Described<'time' | 'integer' | 'amount'> {
  /** What the column holds where the tick has no value. The default is NaN. */
  readonly absent?: number;
  /** True when only a quote's value is checked. */
  readonly quoteOnly?: boolean;
}

/** The column holds an index into `words`. The first word is the default. */
export interface WordField extends Described<'word'> {
  readonly words: readonly string[];
  readonly abbreviations?: Readonly<Record<string, string>>;
}

export type Field = TextField | NumberField | WordField;

/**
 * Every field of a tick, in the order of schemas/tick.avsc. The batch's columns, the checks, the readers
 * and the writers derive from this table. A new field goes here, into that schema, and into `Tick`.
 */
export const FIELDS: readonly Field[] = TABLE;

export const TEXT_FIELDS = FIELDS.filter((field) => field.type === 'text');
export const WORD_FIELDS = FIELDS.filter((field) => field.type === 'word');
export const NUMBER_FIELDS = FIELDS.filter((field) => field.type !== 'text' && field.type !== 'word');
export const WRITTEN_FIELDS = FIELDS.filter((field) => field.written !== 'never');

/** A field that an app adds to its ticks. It is no part of a tick's identity or content. */
export interface ExtraField {
  readonly name: string;
  readonly type: 'text' | 'number';
}

export const MAX_EXTRA_FIELDS = 32;
export const MAX_EXTRA_BYTES = 256;
