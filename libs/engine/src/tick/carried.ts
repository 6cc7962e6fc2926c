import { demand } from '../features/setting-error';
import { didYouMean } from '../nearest';
import { RECORD_FIELDS, type Results } from '../results';
import type { EngineSettings } from '../settings';
import type { TextColumn, TickBatch } from './batch';
import { compile } from './compile';
import { WRITTEN_FIELDS, type Field } from './fields';

type ColumnOf<Column> = (batch: TickBatch, results: Results) => Column;

/** A field of the tick that its features record repeats. Its value is in the tick's row of `columnOf`. */
export type CarriedField = { readonly name: string } & (
  | { readonly type: 'text'; readonly columnOf: ColumnOf<TextColumn> }
  | { readonly type: 'number' | 'integer'; readonly columnOf: ColumnOf<Float64Array> }
  | { readonly type: 'word'; readonly columnOf: ColumnOf<Uint8Array>; readonly words: readonly string[] }
);

const isOfQuote = (field: Field): boolean => 'quoteOnly' in field;

/** True where these fields need `EngineSettings.carriesQuote`. */
export function carriesQuote(names: readonly string[]): boolean {
  return WRITTEN_FIELDS.some((field) => isOfQuote(field) && names.includes(field.name));
}

/** The fields that `output.carry` names. Throws a `SettingError`. */
export function carriedFields(
  names: readonly string[],
  {
    features,
    extra = [],
  }: Pick<EngineSettings, 'extra'> & { readonly features: readonly { name: string }[] },
): CarriedField[] {
  const known = new Map<string, CarriedField>();
  const offer = (field: object & { name: string }, column: string): unknown =>
    known.set(field.name, {
      ...field,
      columnOf: compile({}, `return (batch, results) => ${column};`),
    } as CarriedField);
  if (names.length === 0) return [];
  for (const field of WRITTEN_FIELDS.filter(({ name }) => !RECORD_FIELDS.includes(name))) {
    const type = field.type === 'amount' ? 'number' : field.type;
    offer({ ...field, ...{ type } }, `${isOfQuote(field) ? 'results.quote' : 'batch'}.${field.column}`);
  }
  extra.forEach((field, index) => offer(field, `batch.extraColumns[${index}]`));

  return names.map((name, index) => {
    const place = ['output', 'carry', index];
    const label = `output.carry has ${JSON.stringify(name)}`;
    demand(features.length > 0, place, `${label}, but with no features there is no features record.`);
    demand(!RECORD_FIELDS.includes(name), place, `${label}, which every features record has already.`);
    demand(names.indexOf(name) === index, place, `${label} twice.`);
    demand(
      known.has(name),
      place,
      `${label}, which is no field of a tick.${didYouMean(name, [...known.keys()])} Other columns go in input.extra first.`,
    );
    demand(
      !features.some((feature) => feature.name === name),
      place,
      `${label}, which is also a feature. Rename the feature.`,
    );
    return known.get(name) as CarriedField;
  });
}
