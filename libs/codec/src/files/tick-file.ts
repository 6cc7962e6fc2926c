import { didYouMean, SieveError, type TickBatch } from '@ticksieve/engine';
import type { InputSettings } from '../input-settings';
import { Cell } from '../mapping/cells';
import { TARGETS } from '../mapping/fields';
import type { Fault } from '../mapping/fault';
import { numberSlotsOf } from '../mapping/formula';
import { MappingWatch } from '../mapping/mapping-watch';
import { refuseMetadata } from '../mapping/metadata';
import { missingColumns } from '../mapping/missing-columns';
import { allFormulas, makePlan, settingOf, type Plan } from '../mapping/plan';
import { cellsFor, RecordMapper } from '../mapping/record-mapper';
import { rejectRow } from '../mapping/row-mapper';
import { withDateOf } from '../mapping/time-settings';
import { commonEncoding } from '../text/encoding';
import { rejectBrokenText } from '../mapping/utf8';
import { BatchFile, describeColumns } from './batch-file';
import { chooseInput, type FileInput } from './choose-input';
import { openSourceAs, type FileOptions } from './open-source';
import type { RecordSource } from './record-source';

/** Opens a CSV or JSON Lines file, or standard input for `-`. Settings that do not fit it are a usage error, here or from `next`. */
export async function openTickFile(
  path: string,
  input: InputSettings | readonly FileInput[],
  options: FileOptions = {},
): Promise<TickFile> {
  const inputs: readonly FileInput[] = Array.isArray(input) ? input : [input];
  const plans = inputs.map((each) => makePlan(withDateOf(path, each)));
  const shapes = inputs.map(({ columns }, index) => ({ columns, wanted: plans[index].paths }));
  return openSourceAs(path, { ...options, encoding: commonEncoding(plans) }, shapes, (sourceFor) => {
    const { index, doubt } = chooseInput(inputs, plans, sourceFor);
    return new TickFile(sourceFor(index), plans[index], index, doubt);
  });
}

export class TickFile extends BatchFile {
  readonly #mapper: RecordMapper;
  readonly #watch: MappingWatch;
  /** The paths that the settings name and no JSON record has had so far. */
  #unseen: { readonly setting: string; readonly slot: number }[];
  #hasRecords = false;
  /** Those of the header, or of the first records. */
  readonly #columns: readonly string[];
  /** By entry of the mapper, which of the inputs it is. */
  readonly #inputs: readonly number[];
  readonly #indexOfRow: number[] = [];
  readonly #entryOfRow: number[] = [];
  /** Of the open record. */
  #damage: Fault | undefined;

  constructor(
    source: RecordSource,
    plan: Plan,
    inputIndex: number,
    readonly doubt?: string,
  ) {
    super(source);
    refuseMetadata(plan, this.name);
    this.#inputs = [inputIndex];
    const cells = cellsFor([plan]);
    const numbers = [...plan.bindings, ...plan.extras]
      .filter(({ field }) => TARGETS[field].type !== 'text')
      .flatMap(({ sources }) => sources.flatMap(({ slots }) => slots))
      .concat(allFormulas(plan).flatMap(numberSlotsOf));
    this.#mapper = new RecordMapper([plan], source.bind(plan.paths, cells, numbers), cells);
    this.#watch = new MappingWatch(source.format === 'csv');
    this.#unseen = source.format === 'csv' ? [] : namedSlots(plan);
    this.#columns = source.columns();
    const missing = missingColumns(this.#mapper.mapper, this.#columns);
    if (missing.length === 0 || this.#columns.length === 0) return;
    const headerless = this.#mapper.layout.some(Boolean)
      ? []
      : ['If it has no header, list its columns in input.columns.'];
    const sentences = [...missing, describeColumns(source), ...headerless];
    throw new SieveError(
      'usage',
      'input_mapping',
      `${this.name} does not fit the input settings. ${sentences.join(' ')}`,
    );
  }

  /** Settings that turned out to have no effect. Ask at the end of the file. */
  warnings(): string[] {
    const { paths } = this.#mapper.plan;
    const unseen = (this.#hasRecords ? this.#unseen : []).map(
      ({ setting, slot }) =>
        `${setting} names ${JSON.stringify(paths[slot])}, but no record of ${this.name} has a value there.${this.#columns.includes(paths[slot]) ? '' : didYouMean(paths[slot], this.#columns)}`,
    );
    const others = [...unseen, ...this.#watch.takeWarnings(this.name), ...this.brokenText()];
    return this.doubt === undefined ? others : [this.doubt, ...others];
  }

  /** Says so, and why, where every record was skipped. Ask at the end of the file. */
  allSkipped(): string | undefined {
    const { allSkipped, skipped } = this.#watch;
    return allSkipped ? `every record of ${this.name} was skipped, because ${skipped.causes}.` : undefined;
  }

  /** The row's place in its record's list. Null where it is the whole record. */
  index(row: number): number | null {
    return this.#mapper.plain || this.#indexOfRow[row] < 0 ? null : this.#indexOfRow[row];
  }

  /** Which of the inputs has read the row. */
  inputIndex(row: number): number {
    return this.#inputs[this.#mapper.plain ? 0 : this.#entryOfRow[row]];
  }

  protected openRecord(source: RecordSource, record: number): number {
    this.#damage = source.read(record);
    return this.#damage === undefined ? this.#mapper.open() : 1;
  }

  protected fillRow(batch: TickBatch, row: number, index: number): void {
    const mapper = this.#mapper;
    const damage = this.#damage;
    const fault = damage === undefined ? mapper.map(batch, row, index) : rejectRow(batch, row, damage);
    if (!mapper.plain) {
      this.#indexOfRow[row] = damage === undefined && mapper.listed ? index : -1;
      this.#entryOfRow[row] = mapper.entry;
    }
    if (!this.#watch.satisfied || fault?.stops) this.#watch.observe(batch, row, fault, mapper.mapper);
    if (this.#unseen.length > 0 && damage === undefined) this.#noteSeen();
  }

  protected finishBatch(batch: TickBatch, ended: boolean): void {
    rejectBrokenText(batch);
    this.#watch.judge(this.name, ended);
  }

  #noteSeen(): void {
    this.#hasRecords = true;
    for (let i = this.#unseen.length - 1; i >= 0; i--) {
      if (this.#mapper.cells.type[this.#unseen[i].slot] !== Cell.Absent) this.#unseen.splice(i, 1);
    }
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
