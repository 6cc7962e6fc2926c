import { Verdict, VERDICT_NAMES, type CarriedField, type Results, type TickBatch } from '@ticksieve/engine';
import { VERDICTS, type ColumnResults } from './columns';
import { carriedValue } from './records';

const CODES = Uint8Array.from(VERDICT_NAMES, (name) => (VERDICTS as readonly string[]).indexOf(name));
/** So few rows' features stay in the processor's nearest cache while each column takes its own. */
const ROWS_AT_ONCE = 128;

/** The columns that one call returns, filled a batch at a time. */
export class ColumnOutput {
  readonly columns: ColumnResults;
  readonly #features: readonly Float64Array[];
  readonly #carry: readonly CarriedField[];

  constructor(rows: number, names: readonly string[], carry: readonly CarriedField[]) {
    const carriedColumn = ({ type }: CarriedField): ColumnResults['carried'][string] =>
      type === 'text' || type === 'word'
        ? new Array<null>(rows).fill(null)
        : new Float64Array(rows).fill(NaN);
    this.#features = names.map(() => new Float64Array(rows));
    this.#carry = carry;
    this.columns = {
      verdicts: new Uint8Array(rows),
      details: new Map(),
      as_of_us: new Float64Array(rows),
      features: Object.fromEntries(names.map((name, index) => [name, this.#features[index]])),
      carried: Object.fromEntries(carry.map((field) => [field.name, carriedColumn(field)])),
      events: [],
      bars: [],
    };
  }

  /** The batch holds the rows from `from` on. */
  take(batch: TickBatch, results: Results, from: number): void {
    const { count, verdict } = batch;
    const { features, featureCount, asOfUs } = results;
    const { verdicts, details, as_of_us, carried } = this.columns;
    for (let row = 0; row < count; row++) {
      verdicts[from + row] = CODES[verdict[row]];
      if (verdict[row] === Verdict.Accepted) continue;
      if (verdict[row] !== Verdict.Duplicate) details.set(from + row, batch.details.get(row) as string);
      asOfUs[row] = NaN;
      for (let at = row * featureCount; at < (row + 1) * featureCount; at++) features[at] = NaN;
    }
    as_of_us.set(asOfUs.subarray(0, count), from);
    for (let first = 0; first < count; first += ROWS_AT_ONCE) {
      const end = Math.min(count, first + ROWS_AT_ONCE);
      for (let feature = 0; feature < featureCount; feature++) {
        const column = this.#features[feature];
        for (let row = first; row < end; row++) column[from + row] = features[row * featureCount + feature];
      }
    }
    for (const field of this.#carry) {
      const column: Record<number, string | number | null> = carried[field.name];
      for (let row = 0; row < count; row++) {
        const value = verdict[row] === Verdict.Accepted ? carriedValue(field, batch, results, row) : null;
        if (value !== null) column[from + row] = value;
      }
    }
  }
}
