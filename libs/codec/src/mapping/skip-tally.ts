import { Cell, type Cells } from './cells';
import { quoted } from './fault';
import { listsOf } from './lists';
import { columnsOf } from './plan';
import type { RowMapper } from './row-mapper';

/** The first records show which settings are at work. */
const EXPLAINED_RECORDS = 1000;
const SHOWN_VALUES = 5;

/** Counts skipped records, and notes which settings skipped them, so that a mistyped one does not pass for a quiet feed. */
export class SkipTally {
  count = 0;
  /** By setting, what it did to the first record that it skipped. */
  readonly #causes = new Map<string, string>();

  /** The mapper's cells still hold the record. */
  add(mapper: RowMapper | undefined): void {
    if (this.count++ >= EXPLAINED_RECORDS || mapper === undefined) return;
    const { plan, cells } = mapper;
    const { paths, list, bindings } = plan;
    const rule = mapper.skipRule();
    if (rule !== undefined) this.#note(`${rule.section}.${rule.name} matches`, () => '');
    if (list >= 0 && cells.elements(list) === 0) {
      const { path, slots } = listsOf(paths)[list];
      const walker = bindings.find((binding) => columnsOf(binding).some((slot) => slots.includes(slot)));
      this.#note(
        `the list that ${walker?.setting ?? 'the mapping'} walks, ${path}, has no element`,
        () => '',
      );
    }
    if (mapper.fits()) return;
    // The record came to this entry because no other would have it.
    const whens = (plan.together ?? [plan]).flatMap(({ when }) => when ?? []);
    const failed = whens.map(
      ({ setting, expression }) => `${setting}, ${quoted(expression.source)}, is false`,
    );
    this.#note(failed.join(', and '), () => {
      const values = [...new Set(whens.flatMap(({ inputs }) => inputs))]
        .slice(0, SHOWN_VALUES)
        .map((slot) => `${paths[slot]} is ${show(cells, slot)}`);
      return values.length === 0 ? '' : ` (in the first, ${values.join(' and ')})`;
    });
  }

  /** The causes as text that can follow the word "because". */
  get causes(): string {
    return [...this.#causes].map(([cause, example]) => cause + example).join(', or ');
  }

  #note(cause: string, example: () => string): void {
    if (!this.#causes.has(cause)) this.#causes.set(cause, example());
  }
}

function show(cells: Cells, slot: number): string {
  if (cells.type[slot] === Cell.Absent) return 'null';
  return cells.type[slot] === Cell.Compound ? 'an object or a list' : quoted(cells.stringOf(slot));
}
