import { FIELDS, type ExtraField, type Field } from '@ticksieve/engine';

export const TIME_UNITS = ['s', 'ms', 'us', 'ns'] as const;
export type TimeUnit = (typeof TIME_UNITS)[number];

type WithoutUnit<Name> = Name extends `${infer Stem}_us` ? Stem : Name;

/** A field as the settings name it. A time has no unit in its name there. */
export type TickField = WithoutUnit<Exclude<Field['name'], 'dedup_key'>>;

const rank = ({ type }: Field): number => (type === 'text' ? 0 : type === 'time' ? 2 : 1);

/** The fields that an input can fill, in the order in which they are read: text first, and times last. */
export const MAPPED_FIELDS: ReadonlyMap<TickField, Field> = new Map(
  FIELDS.filter(({ setting }) => setting === undefined)
    .sort((one, other) => rank(one) - rank(other))
    .map((field) => [field.name.replace(/_us$/, '') as TickField, field]),
);

export const TICK_FIELDS: readonly TickField[] = [...MAPPED_FIELDS.keys()];
export const TIME_FIELDS = TICK_FIELDS.filter((name) => MAPPED_FIELDS.get(name)?.type === 'time');

/** The keys of `fields`, `constants` and `values`. A time may be named with its unit, like `event_time_ms`. */
export const MAPPABLE_NAMES: readonly string[] = [
  ...TICK_FIELDS,
  ...TIME_FIELDS.flatMap((field) => TIME_UNITS.map((unit) => `${field}_${unit}`)),
];

export type Scalar = string | number | boolean;

/** A column, a dotted path, columns that are joined by a space, or an expression. */
export type FieldSource = string | readonly string[] | { readonly expr: string };

/** How records become ticks. `{}` finds every field by its own name. */
export interface InputSettings {
  /** An expression. A record for which it is false is skipped. */
  readonly when?: string;
  readonly fields?: Readonly<Record<string, FieldSource>>;
  /** The column names of a CSV file that has no header. */
  readonly columns?: readonly string[];
  /** For a field that is also in `fields`, the value of its empty cells. */
  readonly constants?: Readonly<Record<string, Scalar>>;
  /** By field, what each of the feed's spellings stands for. */
  readonly values?: Readonly<Record<string, Readonly<Record<string, Scalar>>>>;
  /** By column, the values that make a record skipped. */
  readonly skip?: Readonly<Record<string, readonly Scalar[]>>;
  /** More fields for a tick. One without `from` is found by its own name. */
  readonly extra?: Readonly<
    Record<string, { readonly from?: FieldSource; readonly type: ExtraField['type'] }>
  >;
  readonly timeUnit?: TimeUnit;
  readonly timeZone?: string;
  /** In Luxon's tokens. */
  readonly timeFormat?: string;
  /** The date of times that have none: like 2023-11-14, or `file`. */
  readonly date?: string;
  /** A label for `TextDecoder`. */
  readonly encoding?: string;
  /** `dedup.key`: tick fields, or else columns of the input. */
  readonly dedupKey?: readonly string[];
  /** The later entries for the same topic, for the records that this one's `when` does not fit. */
  readonly otherwise?: readonly InputSettings[];
  /**
   * The entry's index in `inputs`, and the keys that it sets itself, such as `when` and `fields.price`. Messages use
   * them.
   */
  readonly entry?: { readonly index: number; readonly keys: readonly string[] };
}

/** The part of the configuration in which the user has written this key: an entry of `inputs`, or `input`. */
export function sectionOf({ entry }: InputSettings, key: string): string {
  return entry?.keys.includes(key) ? `inputs[${entry.index}]` : 'input';
}

/** All mappings of one topic, in order. */
export function entriesOf(input: InputSettings): InputSettings[] {
  return [input, ...(input.otherwise ?? [])];
}

export type TopicFormat = 'avro' | 'json';
/** `auto` tells the others apart record by record. */
export const INPUT_FORMATS = ['auto', 'avro', 'json', 'protobuf', 'json-schema'] as const;
export type InputFormat = (typeof INPUT_FORMATS)[number];

/** One topic, and how its records become ticks. */
export interface TopicInput {
  readonly topic: string;
  readonly format: InputFormat;
  readonly input: InputSettings;
}

export type TextFormat = 'csv' | 'jsonl';
export type FileFormat = TextFormat | 'parquet';
