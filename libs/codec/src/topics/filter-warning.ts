import { decodeText } from '@ticksieve/engine';
import type { RecordColumns } from '@ticksieve/runtime';
import { collectPaths } from '../formats/json/json-paths';
import { RECORDS_TO_BLAME_A_SETTING } from '../mapping/mapping-watch';
import type { Plan } from '../mapping/plan';
import type { RecordMapper } from '../mapping/record-mapper';
import { filterSlots, UnseenPaths } from '../mapping/unseen-paths';
import { PATIENCE_MS } from './skip-warning';

/**
 * Warns once of the names in `when` and `skip` that a topic's first JSON records lack. No schema rules such a name
 * out, and a filter like `typ != 'test'` lets every record through.
 */
export class FilterWarning {
  /** While this is true, `note` has to be shown each row of the feed that was read as JSON. */
  watching: boolean;
  readonly #unseen: UnseenPaths;
  readonly #known = new Set<string>();
  #rows = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    readonly topic: string,
    plans: readonly Plan[],
    readonly warn: (message: string) => void,
  ) {
    this.#unseen = new UnseenPaths(plans, filterSlots);
    this.watching = this.#unseen.any;
  }

  /** The mapper's cells still hold the row. */
  note(mapper: RecordMapper, skipped: boolean, records: RecordColumns, row: number): void {
    this.#unseen.note(mapper, skipped);
    this.watching = this.#unseen.any;
    if (this.#rows++ >= RECORDS_TO_BLAME_A_SETTING || !this.watching) return;
    const text = decodeText(records.bytes, records.valueAt[row], records.valueLength[row]);
    try {
      collectPaths(JSON.parse(text), this.#known);
    } catch {
      // A record with the registry's prefix suggests no names.
    }
  }

  /** Call it after each batch. */
  check(): void {
    if (!this.watching || this.#rows === 0) return;
    if (this.#rows >= RECORDS_TO_BLAME_A_SETTING) this.#speak();
    else this.#timer ??= setTimeout(() => this.#speak(), PATIENCE_MS).unref();
  }

  #speak(): void {
    clearTimeout(this.#timer);
    this.watching = false;
    for (const warning of this.#unseen.warnings(`the topic ${this.topic} so far`, [...this.#known]))
      this.warn(warning);
  }
}
