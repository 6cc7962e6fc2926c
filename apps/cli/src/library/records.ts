import { compile, type CarriedField, type Results, type TickBatch } from '@ticksieve/engine';
import type { FeatureValues } from './api';

export type FeatureReader = (values: Float64Array, at: number) => FeatureValues;

/** Makes a row's features a plain object. A loop over the names would be several times slower than one literal. */
export function featureReader(names: readonly string[]): FeatureReader {
  // Parsing gives an object that has room for all its properties within itself, and so do its copies.
  const blank: unknown = JSON.parse(JSON.stringify(Object.fromEntries(names.map((name) => [name, null]))));
  const scope = { blank, ...Object.fromEntries(names.map((name, index) => [`name${index}`, name])) };
  const value = (index: number): string => `(value = values[at + ${index}]) === value ? value : null`;
  return compile(
    scope,
    `return function readFeatures(values, at) {
      let value;
      const features = { ...blank };
      ${names.map((_, index) => `features[name${index}] = ${value(index)};`).join('\n')}
      return features;
    };`,
  );
}

export function carriedValue(
  field: CarriedField,
  batch: TickBatch,
  results: Results,
  row: number,
): string | number | null {
  if (field.type === 'text') return batch.getText(field.columnOf(batch, results), row) || null;
  const value = field.columnOf(batch, results)[row];
  return field.type === 'word' ? field.words[value] : Number.isNaN(value) ? null : value;
}
