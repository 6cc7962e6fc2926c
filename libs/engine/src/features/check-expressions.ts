import { Expression, ExpressionCompiler, ExpressionError, type Operand } from '../expression';
import type { EngineSettings } from '../settings';
import { SettingError } from './setting-error';
import { tickOperands } from './tick-operands';

const FEATURE: Operand = { type: 'number', code: 'NaN' };

/**
 * Compiles each expression only to find its mistakes: wrong syntax, unknown names, and words that a field never has.
 */
export function checkExpressions({ features, bars = [], extra }: EngineSettings): void {
  const fields = tickOperands(extra);
  const names = new Set(features.map(({ name }) => name));

  const resolve =
    (key: string, owner: string) =>
    (name: string, expression: Expression): Operand => {
      const operand = key === 'expr' && names.has(name) ? FEATURE : fields.get(name);
      if (operand !== undefined) return operand;
      if (key === 'expr') {
        const others = [...names].filter((other) => other !== owner);
        throw expression.unknownName(name, 'feature or field', [...others, ...fields.keys()]);
      }
      if (!names.has(name)) throw expression.unknownName(name, 'field', [...fields.keys()]);
      const problem = `"${name}" is a feature, and ${key} sees only the fields of a trade. Features are combined by fn: expr.`;
      throw expression.mistakeAt(name, problem);
    };
  const check = (list: string, index: number, key: string, owner: string, source: string): void => {
    try {
      new ExpressionCompiler(resolve(key, owner)).operand(new Expression(source));
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      throw new SettingError([list, index, key], `${list}[${index}].${key} ${error.message}`);
    }
  };

  features.forEach((feature, index) => {
    const { name } = feature;
    if ('where' in feature && feature.where !== undefined)
      check('features', index, 'where', name, feature.where);
    if ('of' in feature && feature.fn !== 'ratio') check('features', index, 'of', name, feature.of);
    if (feature.fn === 'expr') check('features', index, 'expr', name, feature.expr);
  });
  bars.forEach(({ name, where }, index) => {
    if (where !== undefined) check('bars', index, 'where', name, where);
  });
}
