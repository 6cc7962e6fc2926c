import { didYouMean } from '@ticksieve/engine';
import { Cell } from './cells';
import type { Formula } from './formula';
import { listPathOf, withEach } from './lists';
import type { Plan } from './plan';
import type { RecordMapper } from './record-mapper';

const ANY_ENTRY = -1;

interface NamedSlot {
  readonly setting: string;
  readonly slot: number;
}

interface Unseen extends NamedSlot {
  readonly path: string;
  /** The entry whose records should have it. */
  readonly entry: number;
  /** True once there has been such a record. */
  missed: boolean;
}

/** The paths that the settings name and no JSON record has had so far. */
export class UnseenPaths {
  readonly #unseen: Unseen[];

  constructor(plans: readonly Plan[], watched = namedSlots) {
    this.#unseen = plans.flatMap((plan, entry) =>
      watched(plan).map(({ setting, slot }) => {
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

  warnings(origin: string, columns: readonly string[]): string[] {
    return this.#unseen
      .filter(({ missed }) => missed)
      .map(({ setting, path }) => {
        const known = listPathOf(path) ? columns.map(withEach) : columns;
        const hint = known.includes(path) ? '' : didYouMean(path, known);
        return `${setting} names ${JSON.stringify(path)}, but no record of ${origin} has a value there.${hint}`;
      });
  }
}

/** The slots that decide whether a record is skipped. */
export function filterSlots({ when, skips }: Plan): NamedSlot[] {
  return [
    ...(when ? slotsOf(when) : []),
    ...skips.flatMap(({ section, slots }) =>
      slots.length === 1 ? [{ setting: section, slot: slots[0] }] : [],
    ),
  ];
}

function namedSlots(plan: Plan): NamedSlot[] {
  const { bindings, extras, formulas, key } = plan;
  return [
    ...filterSlots(plan),
    ...formulas.flatMap(slotsOf),
    ...[...bindings, ...extras]
      .filter(({ named, formula }) => named && formula === undefined)
      .flatMap(({ setting, sources }) => sources[0].slots.map((slot) => ({ setting, slot }))),
    ...key.flatMap((slot) => (typeof slot === 'number' ? [{ setting: 'dedup.key', slot }] : [])),
  ];
}

function slotsOf({ setting, inputs }: Formula): NamedSlot[] {
  return inputs.map((slot) => ({ setting, slot }));
}
