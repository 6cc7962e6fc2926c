import { Expression, ExpressionError, SieveError } from '@ticksieve/engine';
import type { Layout } from './field-reader';

/** An expression of the mapping, with the slots that it reads. */
export interface Formula {
  /** Such as `input.when`. */
  readonly setting: string;
  readonly expression: Expression;
  /** One for each of the expression's names. */
  readonly inputs: readonly number[];
}

/** A formula whose result goes into a slot of its own, where a field's reader finds it like any cell. */
export interface FieldFormula extends Formula {
  readonly slot: number;
  readonly type: 'text' | 'number' | 'time' | 'word';
}

type SlotOf = (path: string) => number;

export function formulaOf(setting: string, source: string, slotOf: SlotOf): Formula {
  try {
    const expression = new Expression(source);
    return { setting, expression, inputs: expression.names.map((name) => slotOf(name)) };
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    throw new SieveError('usage', 'input_settings', `${setting} ${error.message}`, { cause: error });
  }
}

export function fieldFormulaOf(
  setting: string,
  type: FieldFormula['type'],
  source: string,
  slotOf: SlotOf,
): FieldFormula {
  // Every slot has a path. Should a record have this one, the result overwrites its value.
  return { ...formulaOf(setting, source, slotOf), type, slot: slotOf(`{${setting.replaceAll('.', ' ')}}`) };
}

export function slotsOfNames({ expression, inputs }: Formula, names: readonly string[]): number[] {
  return names.map((name) => inputs[expression.names.indexOf(name)]);
}

/** The slots that a formula takes for numbers, in which a CSV file may have decimal commas. */
export function numberSlotsOf(formula: Formula | FieldFormula): number[] {
  const { expression } = formula;
  const passesNumbers = 'type' in formula && (formula.type === 'number' || formula.type === 'time');
  return slotsOfNames(formula, [
    ...expression.numericNames(),
    ...(passesNumbers ? expression.passedNames() : []),
  ]);
}

/** Adds the results' slots. One that only passes on columns of one time type has that type too. */
export function withResults(layout: Layout, formulas: readonly FieldFormula[]): Layout {
  const all = [...layout];
  for (const formula of formulas) {
    const { expression } = formula;
    const passed = slotsOfNames(formula, expression.onlyPasses() ? expression.passedNames() : []);
    const [time, ...others] = passed.flatMap((slot) => (layout[slot] ? [layout[slot].time] : []));
    const alike = others.every((other) => other?.unit === time?.unit && other?.local === time?.local);
    all[formula.slot] = { time: alike ? time : undefined };
  }
  return all;
}
