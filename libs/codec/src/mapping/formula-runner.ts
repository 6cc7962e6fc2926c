import { compile, ExpressionCompiler, Value, ValueKind, type Items } from '@ticksieve/engine';
import { Literal } from '../text/text-buffer';
import { Cell, type Cells } from './cells';
import type { Fault } from './fault';
import { slotsOfNames, type FieldFormula, type Formula } from './formula';
import { typedNumber } from './typed-number';

const QUOTE = 0x22;
const COMMA = 0x2c;
const BOOLEANS = [new Literal('false'), new Literal('true')];

/** Runs a mapping's expressions over the cells as they are now. */
export class FormulaRunner {
  /** True for a record that `when` lets through. */
  readonly fits: () => boolean;
  /** Fills the results' slots. */
  readonly compute: () => Fault | undefined;

  constructor(when: Formula | undefined, formulas: readonly FieldFormula[], cells: Cells) {
    this.fits =
      when === undefined
        ? () => true
        : link([when], cells, (compiler) => `return ${compiler.condition(when.expression)};`);
    this.compute = link(formulas, cells, (compiler) => {
      const steps = formulas.map((formula) => {
        const { expression, powerOfTen } =
          formula.type === 'time' ? formula.expression.withoutScale() : { ...formula, powerOfTen: 0 };
        const result = compiler.constant(new ResultCell(cells, formula, powerOfTen));
        return `${result}.store(${compiler.value(expression)})`;
      });
      return `let fault; ${steps.map((step) => `fault = ${step} ?? fault;`).join('\n')} return fault;`;
    });
  }
}

/** Compiles a function that loads each cell which the formulas name, and then runs `body`. */
function link<Result>(
  formulas: readonly Formula[],
  cells: Cells,
  body: (compiler: ExpressionCompiler) => string,
): () => Result {
  const slots = new Map(
    formulas.flatMap(({ expression, inputs }) =>
      expression.names.map((name, i) => [name, inputs[i]] as const),
    ),
  );
  const names = [...slots.keys()];
  const compiler = new ExpressionCompiler((name) => ({ type: 'value', code: `cell${names.indexOf(name)}` }));
  const numeric = formulas.flatMap((formula) => slotsOfNames(formula, formula.expression.numericNames()));
  const loads = [...slots.values()].map((slot, index) => {
    const method = numeric.includes(slot) ? 'loadNumber' : 'load';
    return `const cell${index} = ${compiler.constant(new InputCell(cells, slot))}.${method}();`;
  });
  const source = `return () => { ${loads.join('\n')} ${body(compiler)} };`;
  return compile(compiler.scope, source);
}

/** Shows a cell to an expression. */
class InputCell implements Items {
  readonly #cells: Cells;
  readonly #slot: number;
  readonly #value = new Value();
  #item: InputCell | undefined;
  #wanted = this.#value;

  constructor(cells: Cells, slot: number) {
    this.#cells = cells;
    this.#slot = slot;
  }

  load(): Value {
    const cells = this.#cells;
    const slot = this.#slot;
    const value = this.#value;
    const type = cells.type[slot];
    if (type === Cell.Number) return value.setNumber(cells.number[slot]);
    if (type === Cell.Absent) return value.setNumber(NaN);
    if (type === Cell.Compound) return value.setCompound(this);
    const at = cells.at[slot];
    value.setText(type === Cell.Text ? cells.record : cells.own.view, at, cells.length[slot]);
    // The other formats spell their booleans as text. In JSON, what has no quotes is a boolean or a number.
    if (!cells.isJson) value.readAsBoolean();
    else if (type === Cell.Text && cells.record.getUint8(at - 1) !== QUOTE && !value.readAsBoolean())
      value.readAsNumber();
    return value;
  }

  /** For a cell that is taken for a number. Like a field's reader, this knows `1,234.5` and `$12`. */
  loadNumber(): Value {
    const value = this.load();
    if (value.kind === ValueKind.Text && Number.isNaN(value.number))
      value.standFor(typedNumber(value.toString(), this.#cells.hasDecimalPoint));
    return value;
  }

  includes(wanted: Value): boolean {
    this.#wanted = wanted;
    return this.#cells.someItem(this.#slot, this.#isWanted);
  }

  readonly #isWanted = (item: number): boolean =>
    (this.#item ??= new InputCell(this.#cells, item)).load().equals(this.#wanted);
}

/** Takes an expression's result into a cell. Whatever came as text stays that text, with all its digits. */
class ResultCell {
  readonly #cells: Cells;
  readonly #slot: number;
  readonly #wantsText: boolean;
  readonly #wantsNumber: boolean;
  /** For a time that is scaled by a power of ten. Doubles could move it by a microsecond, and an exponent cannot. */
  readonly #exponent: Literal | undefined;
  readonly #scale: number;
  readonly #rounded: Fault;

  constructor(cells: Cells, { slot, type, setting }: FieldFormula, powerOfTen: number) {
    this.#cells = cells;
    this.#slot = slot;
    this.#wantsText = type === 'text';
    this.#wantsNumber = type === 'number';
    this.#exponent = powerOfTen === 0 ? undefined : new Literal(`e${powerOfTen}`);
    this.#scale = 10 ** powerOfTen;
    this.#rounded = {
      detail: `${setting} computes a number beyond 2^53, whose last digits are lost`,
      advice: 'Join the columns with a list instead, or name them in dedup.key.',
    };
  }

  store(value: Value): Fault | undefined {
    const cells = this.#cells;
    const slot = this.#slot;
    const { kind, length } = value;
    if (this.#exponent !== undefined) this.#storeScaled(value, this.#exponent);
    else if (kind === ValueKind.Compound) cells.setCompound(slot);
    else if (kind === ValueKind.Number ? length === 0 : kind === ValueKind.Boolean && this.#wantsNumber) {
      cells.type[slot] = Cell.Number;
      // Adding 0 turns -0 into 0.
      cells.number[slot] = value.number + 0;
      if (this.#wantsText && Math.abs(value.number) > Number.MAX_SAFE_INTEGER) return this.#rounded;
    } else if (kind === ValueKind.Boolean) {
      const word = BOOLEANS[value.number];
      cells.setCopy(slot, word.view, word.length);
    } else if (value.view === cells.record) cells.setText(slot, value.at, length);
    else {
      const start = cells.own.length;
      cells.own.copy(value.view, value.at, length);
      cells.claim(slot, start);
    }
    return undefined;
  }

  #storeScaled(value: Value, exponent: Literal): void {
    const cells = this.#cells;
    const slot = this.#slot;
    const { own } = cells;
    const start = own.length;
    cells.number[slot] = value.number;
    if (Number.isNaN(value.number)) return cells.claim(slot, start);
    if (value.length > 0) own.copy(value.view, value.at, value.length);
    else own.number(cells.number, slot);
    if (isPlainDecimal(own.bytes, start, own.length)) {
      own.literal(exponent);
      return cells.claim(slot, start);
    }
    cells.number[slot] *= this.#scale;
    cells.type[slot] = Number.isFinite(cells.number[slot]) ? Cell.Number : Cell.Absent;
  }
}

/** Of text that is a number: true when it has only a sign, digits and a point. */
function isPlainDecimal(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++)
    if (bytes[at] < 0x2b || bytes[at] > 0x39 || bytes[at] === COMMA) return false;
  return true;
}
