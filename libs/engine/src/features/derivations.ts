import { Expression } from '../expression';
import { didYouMean } from '../nearest';
import type { FeatureSpec } from '../settings';
import { SettingError } from './setting-error';

const MAX_DERIVATION_DEPTH = 32;

/** A feature that is made of other features, and for `expr` of the tick too. */
export interface Derivation {
  /** The feature's index in the settings. Its operands are given by their indexes too. */
  readonly index: number;
  readonly feature: FeatureSpec & { readonly fn: 'ratio' | 'expr' };
  readonly operands: readonly number[];
  /** The tick's fields that it reads, itself or through its operands. */
  readonly fields: readonly string[];
  readonly depth: number;
}

/** Returns the derived features by their indexes, ordered so that each comes after those that it is made of. */
export function derivationsOf(features: readonly FeatureSpec[]): ReadonlyMap<number, Derivation> {
  const indexes = new Map(features.map(({ name }, index) => [name, index]));
  const ordered = new Map<number, Derivation>();
  const tooDeep = (index: number): SettingError =>
    new SettingError(
      ['features', index],
      `Feature "${features[index].name}" is nested more than ${MAX_DERIVATION_DEPTH} deep.`,
    );

  const visit = (index: number, path: readonly number[]): Derivation | undefined => {
    const feature = features[index];
    if (ordered.has(index) || (feature.fn !== 'ratio' && feature.fn !== 'expr')) return ordered.get(index);
    if (path.includes(index)) throw circle(features, [...path.slice(path.indexOf(index)), index]);
    if (path.length >= MAX_DERIVATION_DEPTH) throw tooDeep(path[0]);
    const names = operandNamesOf(feature);
    const fields = names.filter((name) => !indexes.has(name));
    if (feature.fn === 'ratio' && fields.length > 0) {
      const advice = didYouMean(fields[0], [...indexes.keys()]);
      throw new SettingError(
        ['features', index],
        `Ratio "${feature.name}" uses "${fields[0]}", which is not a feature.${advice}`,
      );
    }
    const operands = names.flatMap((name) => indexes.get(name) ?? []);
    const below = operands.flatMap((operand) => visit(operand, [...path, index]) ?? []);
    const depth = 1 + Math.max(0, ...below.map((each) => each.depth));
    if (depth > MAX_DERIVATION_DEPTH) throw tooDeep(index);
    const allFields = [...new Set([...fields, ...below.flatMap((each) => each.fields)])];
    return ordered.set(index, { index, feature, operands, fields: allFields, depth }).get(index);
  };
  for (const index of features.keys()) visit(index, []);
  return ordered;
}

/** The features and fields that a feature is directly made of. */
export function operandNamesOf(feature: FeatureSpec): readonly string[] {
  if (feature.fn === 'ratio') return [feature.of, feature.to];
  return feature.fn === 'expr' ? new Expression(feature.expr).names : [];
}

function circle(features: readonly FeatureSpec[], path: readonly number[]): SettingError {
  const names = path.map((index) => features[index].name);
  const message =
    path.length === 2 && features[path[0]].fn === 'expr'
      ? `Feature "${names[0]}" refers to itself, in a circle. A feature's name goes before a field's, so name it otherwise.`
      : `Features refer to each other in a circle: ${names.join(' -> ')}.`;
  return new SettingError(['features', path[0]], message);
}
