import { SieveError, Verdict, type TickBatch } from '@ticksieve/engine';
import type { InputSettings } from '../input-settings';
import { TARGETS } from '../mapping/fields';
import type { Fault } from '../mapping/fault';
import { numberSlotsOf } from '../mapping/formula';
import { MappingWatch } from '../mapping/mapping-watch';
import { refuseMetadata } from '../mapping/metadata';
import { missingColumns } from '../mapping/missing-columns';
import { allFormulas, makePlan, makePlans, type Plan } from '../mapping/plan';
import { cellsFor, RecordMapper } from '../mapping/record-mapper';
import { rejectRow } from '../mapping/row-mapper';
import { withDateOf } from '../mapping/time-settings';
import { UnseenPaths } from '../mapping/unseen-paths';
import { commonEncoding } from '../text/encoding';
import { rejectBrokenText } from '../mapping/utf8';
import { BatchFile } from './batch-file';
import { chooseInputs, type Choice, type FileInput } from './choose-input';
import { isParquet, openParquet } from './open-parquet';
import { openSourceAs, type FileOptions } from './open-source';
import type { RecordFile, RowSource } from './record-source';
import { TextRecords } from './text-records';

/** Opens a CSV, JSON Lines or Parquet file, or standard input for `-`. Settings that do not fit it are a usage error, here or from `next`. */
export async function openTickFile(
  path: string,
  input: InputSettings | readonly FileInput[],
  options: FileOptions = {},
): Promise<TickFile> {
  const inputs: readonly FileInput[] = Array.isArray(input) ? input : [input];
  const dated = inputs.map((each) => withDateOf(path, each));
  const plans = dated.map(makePlan);
  const shapes = inputs.map(({ columns }, index) => ({ columns, wanted: plans[index].paths }));
  const open = (name: string, sourceFor: (index: number) => [RowSource, RecordFile]): TickFile => {
    const choice = chooseInputs(name, inputs, plans, (index) => sourceFor(index)[0]);
    const chosen = makePlans(choice.indexes.map((index) => dated[index]));
    return new TickFile(...sourceFor(choice.closest), chosen, choice);
  };
  if (await isParquet(path, options.format))
    return openParquet(path, (source) => open(path, () => [source, source]));
  return openSourceAs(path, { ...options, encoding: commonEncoding(plans) }, shapes, (sourceFor) =>
    open(sourceFor(0).lines.source.name, (index) => {
      const source = sourceFor(index);
      return [source, new TextRecords(source)];
    }),
  );
}

export class TickFile extends BatchFile {
  readonly #mapper: RecordMapper;
  readonly #watch: MappingWatch;
  readonly #unseen: UnseenPaths;
  /** By entry, true once it is known to fit the file. */
  readonly #checked: boolean[];
  /** The columns of the header, or of the first records. */
  readonly #columns: readonly string[];
  readonly #choice: Choice;
  readonly #indexOfRow: number[] = [];
  readonly #entryOfRow: number[] = [];
  /** What is wrong with the open record, if anything. */
  #damage: Fault | undefined;

  /** `plans` are those of the chosen inputs. */
  constructor(source: RowSource, file: RecordFile, plans: readonly Plan[], choice: Choice) {
    super(source, file);
    const isCsv = source.format === 'csv';
    // Columns such as data.0.p and data.1.p are no list that `*` could walk.
    const entries = isCsv ? plans.map((plan) => ({ ...plan, neighbours: [] })) : plans;
    const cells = cellsFor(entries);
    this.#choice = choice;
    this.#mapper = new RecordMapper(
      entries,
      source.bind(entries[0].paths, cells, entries.flatMap(numberSlots)),
      cells,
    );
    this.#watch = new MappingWatch(source.format !== 'jsonl');
    this.#unseen = new UnseenPaths(source.format === 'jsonl' ? entries : []);
    this.#columns = source.columns();
    this.#checked = plans.map(() => false);
    this.#check(choice.indexes.indexOf(choice.closest));
  }

  /** Settings that turned out to have no effect. Ask at the end of the file. */
  warnings(): string[] {
    const { doubt } = this.#choice;
    const unseen = this.#unseen.warnings(this.name, this.#columns);
    const others = [...unseen, ...this.#watch.takeWarnings(this.name), ...this.brokenText()];
    return doubt === undefined ? others : [doubt, ...others];
  }

  /** Returns a sentence that says why every record was skipped, if that happened. Ask at the end of the file. */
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
    return this.#choice.indexes[this.#mapper.plain ? 0 : this.#entryOfRow[row]];
  }

  protected openRecord(source: RowSource, record: number): number {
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
      if (damage === undefined && batch.verdict[row] !== Verdict.Skipped) this.#check(mapper.entry);
    }
    if (!this.#watch.satisfied || fault?.stops) this.#watch.observe(batch, row, fault, mapper.mapper);
    if (this.#unseen.any && damage === undefined)
      this.#unseen.note(mapper, batch.verdict[row] === Verdict.Skipped);
  }

  protected finishBatch(batch: TickBatch, ended: boolean): void {
    rejectBrokenText(batch);
    this.#watch.judge(this.name, ended);
  }

  /** An entry that this file cannot satisfy stops the job, but only once it has to read a record. */
  #check(entry: number): void {
    if (this.#checked[entry]) return;
    this.#checked[entry] = true;
    const mapper = this.#mapper.mappers[entry];
    refuseMetadata({ paths: mapper.plan.slots.map((slot) => mapper.plan.paths[slot]) }, this.name);
    const missing = missingColumns(mapper, this.#columns);
    if (missing.length === 0 || this.#columns.length === 0) return;
    const headerless =
      this.format === 'parquet' || this.#mapper.layout.some(Boolean)
        ? []
        : ['If it has no header, list its columns in input.columns.'];
    const sentences = [...missing, this.describeColumns(), ...headerless];
    const message = `${this.name} does not fit the input settings. ${sentences.join(' ')}`;
    throw new SieveError('usage', 'input_mapping', message);
  }
}

function numberSlots(plan: Plan): number[] {
  return [...plan.bindings, ...plan.extras]
    .filter(({ field }) => TARGETS[field].type !== 'text')
    .flatMap(({ sources }) => sources.flatMap(({ slots }) => slots))
    .concat(allFormulas(plan).flatMap(numberSlotsOf));
}
