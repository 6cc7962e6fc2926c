import { Expression, ExpressionCompiler, type Operand } from '../expression';
import type { Run } from '../operators/run';
import type { EngineSettings } from '../settings';
import { compile } from '../tick/compile';
import { derivationsOf, type Derivation } from './derivations';
import { inParts } from './linker';
import { absenceOf, tickOperands } from './tick-operands';

const FEATURES_PER_FUNCTION = 32;
const NULL: Operand = { type: 'number', code: 'NaN' };
const READ_ROW = 'const batch = run.batch, row = run.rows[step];';

type Derive = (run: Run, step: number, out: Float64Array, outAt: number) => void;

/** The features that are made of other features and of the tick: `ratio` and `expr`. */
export class DerivedFeatures {
  /** For each ratio, how long after its symbol's first tick it stays null. */
  readonly warmUpsUs: readonly number[];
  readonly #derivations: readonly Derivation[];
  readonly #forTick: readonly Derive[];
  /** The same features, compiled with every field of the tick null. */
  readonly #betweenTicks: readonly Derive[];

  /** Returns undefined where the settings have no derived feature. */
  static of(settings: EngineSettings): DerivedFeatures | undefined {
    const derivations = [...derivationsOf(settings.features).values()];
    return derivations.length > 0 ? new DerivedFeatures(settings, derivations) : undefined;
  }

  private constructor({ features, extra }: EngineSettings, derivations: readonly Derivation[]) {
    const indexes = new Map(features.map(({ name }, index) => [name, index]));
    const spansUs = features.map((feature) => ('windowUs' in feature ? feature.windowUs : 0));
    const ratios = derivations.filter(({ feature }) => feature.fn === 'ratio');
    this.warmUpsUs = ratios.map(
      ({ index, operands: [of, to] }) => (spansUs[index] = Math.max(spansUs[of], spansUs[to])),
    );

    const link = (part: readonly Derivation[], fields?: ReadonlyMap<string, Operand>): Derive => {
      const compiler = new ExpressionCompiler((name) =>
        indexes.has(name)
          ? { type: 'number', code: `out[outAt + ${indexes.get(name)}]` }
          : (fields?.get(name) ?? NULL),
      );
      const statements = part.map(({ index, feature, operands: [of, to] }) => {
        const value =
          feature.fn === 'expr'
            ? compiler.number(new Expression(feature.expr))
            : `run.ageUs[step] >= ${spansUs[index]} ? (out[outAt + ${of}] / out[outAt + ${to}]) * ${Number(feature.scale)} : NaN`;
        return storeCode(index, value);
      });
      return compile(
        compiler.scope,
        `return function derive(run, step, out, outAt) { ${READ_ROW} ${statements.join('\n')} };`,
      );
    };
    const parts = inParts(derivations, () => 1, FEATURES_PER_FUNCTION);
    const fields = tickOperands(extra);
    this.#derivations = derivations;
    this.#forTick = parts.map((part) => link(part, fields));
    this.#betweenTicks = parts.map((part) => link(part));
  }

  /**
   * Computes the derived features. Call it after the features that they are made of have been written from `outAt` on.
   */
  evaluate(run: Run, step: number, out: Float64Array, outAt: number): void {
    const parts = run.batch === undefined ? this.#betweenTicks : this.#forTick;
    for (let part = 0; part < parts.length; part++) parts[part](run, step, out, outAt);
  }

  /** Makes null whatever is made of an uncovered feature, where `??` or a comparison would give a value. */
  hide(uncovered: Iterable<number>, out: Float64Array, outAt: number): void {
    const hidden = new Set(uncovered);
    for (const { index, operands } of this.#derivations) {
      if (!operands.some((operand) => hidden.has(operand))) continue;
      hidden.add(index);
      out[outAt + index] = NaN;
    }
  }
}

/** `value - value` is 0 for a finite number, which also turns -0 into 0, and NaN for any other. */
export function storeCode(index: number, value: string, declarations = ''): string {
  return `{ ${declarations} const value = ${value}; out[outAt + ${index}] = value + (value - value); }`;
}

/** Compiles a test of whether a step lacks one of these fields of a tick. Between ticks it lacks them all. */
export function compileLack(
  fields: readonly string[],
  extra: EngineSettings['extra'],
): (run: Run, step: number) => boolean {
  const operands = tickOperands(extra);
  const absences = fields.map((name) => absenceOf(operands.get(name) as Operand));
  return compile(
    {},
    `return function lacks(run, step) { ${READ_ROW} return batch === undefined || ${absences.join(' || ')}; };`,
  );
}
