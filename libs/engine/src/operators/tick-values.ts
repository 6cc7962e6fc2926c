import { derivationsOf } from '../features/derivations';
import { Results } from '../results';
import type { EngineSettings } from '../settings';
import { aligned, type Arena } from '../state/arena';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { SymbolOperator } from '../state/symbol-record';
import type { Run } from './run';

/** Each stored value starts with this, which tells it from the id of a bar that may follow. */
const MARK = -1;

type NamedValue = readonly [name: string, value: number];

/**
 * The values that each symbol's last tick gave the features that read its fields. No window can give them again,
 * and a look-up has to agree with that tick's record. A null takes no byte of the symbol's page.
 */
export class TickValues implements SymbolOperator {
  /** The size of the operator's section. */
  readonly cells: number;
  readonly #features: Int32Array;
  readonly #names: readonly string[];
  readonly #featureCount: number;
  /** By symbol, the values of features that these settings do not have. They are dropped at the symbol's next tick. */
  readonly #unknown = new Map<number, NamedValue[]>();
  readonly #arena: Arena;
  readonly #offset: number;
  #replayed: Results | undefined;

  constructor(arena: Arena, { features }: EngineSettings, offset: number) {
    const kept = [...derivationsOf(features).values()].filter(({ fields }) => fields.length > 0);
    this.cells = aligned(kept.length);
    this.#features = Int32Array.from(kept, ({ index }) => index);
    this.#names = kept.map(({ feature }) => feature.name);
    this.#featureCount = features.length;
    this.#arena = arena;
    this.#offset = offset;
  }

  /** Returns room for a replay's features. A replay evaluates features only where some are kept here. */
  resultsForReplay(rows: number): Results | undefined {
    if (this.cells === 0) return undefined;
    if (rows > (this.#replayed?.asOfUs.length ?? 0)) this.#replayed = new Results(this.#featureCount, rows);
    this.#replayed?.clear();
    return this.#replayed;
  }

  apply({ count, rows, symbols, accepted }: Run, { features, featureCount }: Results): void {
    const kept = this.#features;
    if (kept.length === 0) return;
    const { cells } = this.#arena;
    for (let step = 0; step < count; step++) {
      if (accepted[step] === 0) continue;
      const at = symbols[step] + this.#offset;
      const from = rows[step] * featureCount;
      for (let cell = 0; cell < kept.length; cell++) cells[at + cell] = features[from + kept[cell]];
    }
  }

  /** Puts the symbol's values among its other features. */
  show(at: number, out: Float64Array, outAt: number): void {
    this.#features.forEach(
      (feature, cell) => (out[outAt + feature] = this.#arena.cells[at + this.#offset + cell]),
    );
  }

  start(at: number): void {
    if (this.cells > 0) this.#arena.cells.fill(NaN, at + this.#offset, at + this.#offset + this.cells);
  }

  read(at: number, page: PageReader): void {
    this.start(at);
    while (page.takes(MARK)) {
      const [name, value] = [page.text(), page.double()];
      const cell = this.#names.indexOf(name);
      if (cell >= 0) this.#arena.cells[at + this.#offset + cell] = value;
      else this.#unknown.set(at, [...(this.#unknown.get(at) ?? []), [name, value]]);
    }
  }

  write(at: number, out: PageWriter, ticked: boolean): void {
    if (ticked) this.#unknown.delete(at);
    const values = this.#names
      .map((name, cell): NamedValue => [name, this.#arena.cells[at + this.#offset + cell]])
      .filter(([, value]) => !Number.isNaN(value))
      .concat(this.#unknown.get(at) ?? []);
    for (const [name, value] of values) {
      out.int(MARK);
      out.text(name);
      out.double(value);
    }
  }

  release(at: number): void {
    this.#unknown.delete(at);
  }
}
