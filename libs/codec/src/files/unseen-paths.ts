import { didYouMean } from '@ticksieve/engine';
import { Cell } from '../mapping/cells';
import { listPathOf, withEach } from '../mapping/lists';
import { allFormulas, settingOf, type Plan } from '../mapping/plan';
import type { RecordMapper } from '../mapping/record-mapper';

const ANY_ENTRY = -1;

interface Unseen {
  readonly setting: string;
  readonly slot: number;
  readonly path: string;
  /** The entry whose records should have it. */
  readonly entry: number;
  /** True once there has been such a record. */
  missed: boolean;
}

/** The paths that the settings name and no JSON record has had so far. */
export class UnseenPaths {
  readonly #unseen: Unseen[];

  constructor(plans: readonly Plan[]) {
    this.#unseen = plans.flatMap((plan, entry) =>
      namedSlots(plan).map(({ setting, slot }) => {
        const path = plan.paths[slot];
        const ofAnyRecord = plans.length === 1 || (setting === plan.when?.setting && !listPathOf(path));
        return { setting, slot, path, entry: ofAnyRecord ? ANY_ENTRY : entry, missed: false };
      }),
    );
  }

  get any(): boolean {
    return this.#unseen.length > 0;
  }

  /** Call it after each row, while the cells still hold it. */
  note({ cells, entry }: RecordMapper, skipped: boolean): void {
    for (let i = this.#unseen.length - 1; i >= 0; i--) {
      const unseen = this.#unseen[i];
      if (cells.type[unseen.slot] !== Cell.Absent) this.#unseen.splice(i, 1);
      else if (unseen.entry === ANY_ENTRY || (unseen.entry === entry && !skipped)) unseen.missed = true;
    }
  }

  warnings(file: string, columns: readonly string[]): string[] {
    return this.#unseen
      .filter(({ missed }) => missed)
      .map(({ setting, path }) => {
        const known = listPathOf(path) ? columns.map(withEach) : columns;
        const hint = known.includes(path) ? '' : didYouMean(path, known);
        return `${setting} names ${JSON.stringify(path)}, but no record of ${file} has a value there.${hint}`;
      });
  }
}

function namedSlots(plan: Plan): { setting: string; slot: number }[] {
  const { bindings, extras, skips, key } = plan;
  return [
    ...allFormulas(plan).flatMap(({ setting, inputs }) => inputs.map((slot) => ({ setting, slot }))),
    ...[...bindings, ...extras]
      .filter(({ named, formula }) => named && formula === undefined)
      .flatMap((binding) => binding.sources[0].slots.map((slot) => ({ setting: settingOf(binding), slot }))),
    ...skips.flatMap(({ slots }) => (slots.length === 1 ? [{ setting: 'input.skip', slot: slots[0] }] : [])),
    ...key.flatMap((slot) => (typeof slot === 'number' ? [{ setting: 'dedup.key', slot }] : [])),
  ];
}
