import { KIND_NAMES, SIDE_NAMES, type Tick } from '@ticksieve/engine';
import type { Emitted } from './api';

/** What the codes of the `kind`, `side` and `verdicts` columns stand for. */
export const KINDS: typeof KIND_NAMES = KIND_NAMES;
export const SIDES: typeof SIDE_NAMES = SIDE_NAMES;
export const VERDICTS = ['accepted', 'duplicate', 'invalid', 'future', 'too_old', 'conflict'] as const;

export type CodeColumn = Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array;

/** NaN is absent. */
export type NumberColumn = Float64Array | Float32Array | BigInt64Array | CodeColumn;

/** A text that is empty or null, or has a negative code, is absent. */
export type StringColumn =
  | readonly (string | null | undefined)[]
  /** Row `n` has `values[codes[n]]`. */
  | { readonly values: readonly string[]; readonly codes: CodeColumn }
  /** Row `n` has the UTF-8 from `offsets[n]` up to `offsets[n + 1]`, as in Arrow. */
  | { readonly bytes: Uint8Array; readonly offsets: Int32Array | Uint32Array };

type ColumnOf<Value> = Value extends number ? NumberColumn : StringColumn;

/** A column for each field of a tick, all of one length. */
export type TickColumns<Extra extends object = object> = {
  readonly [Name in keyof Tick]: Name extends 'kind' | 'side'
    ? CodeColumn
    : ColumnOf<NonNullable<Tick[Name]>>;
} & { readonly [Name in keyof Extra]: ColumnOf<NonNullable<Extra[Name]>> };

/** A row for each tick. A number is NaN where it is null, and where the tick was not accepted. */
export interface ColumnResults extends Emitted {
  /** Indexes into `VERDICTS`. */
  readonly verdicts: Uint8Array;
  /** Why a tick was rejected, by its row. */
  readonly details: Map<number, string>;
  readonly as_of_us: Float64Array;
  readonly features: Record<string, Float64Array>;
  /** The fields that `output.carry` names. `kind` and `side` are spelled out. */
  readonly carried: Record<string, Float64Array | (string | null)[]>;
}
