import { SieveError, type ExtraField } from '@ticksieve/engine';
import {
  sectionOf,
  TICK_FIELDS,
  type FieldSource,
  type InputSettings,
  type TickField,
  type TimeUnit,
} from '../input-settings';
import { Transcoder } from '../text/encoding';
import { Literal } from '../text/text-buffer';
import { keyFieldOf, parseFieldName, TARGETS } from './fields';
import { fieldFormulaOf, formulaOf, type FieldFormula, type Formula } from './formula';
import { listPathOf, listProblem, listsOf } from './lists';
import { neighboursOf, type Neighbours } from './one-position';
import { TextTable } from './text-table';
import { timeSettingsOf, type TimeSettings } from './time-settings';

/** One place that a field may come from. Several slots are joined by a space. */
export interface Source {
  readonly slots: readonly number[];
  /** The unit that the name of the field or of the column carries. */
  readonly unit: TimeUnit | undefined;
}

export interface Binding {
  readonly field: TickField;
  /** Such as `input.fields.price`. */
  readonly setting: string;
  /** The first with a value is taken. */
  readonly sources: readonly Source[];
  /** True when `input.fields` names the source. */
  readonly named: boolean;
  /** Set where the source is an expression. The slot of its result is then the only source. */
  readonly formula?: FieldFormula;
  readonly constant: Literal | undefined;
  readonly spellings: TextTable<Literal> | undefined;
  /** Set where the value goes to an extra field. `field` is then a tick field of the same type. */
  readonly extra?: ExtraField;
}

export interface SkipRule {
  readonly name: string;
  /** Such as `input.skip`. */
  readonly section: string;
  /** The column of that name, and else the one that is mapped to the field of that name. */
  readonly slots: readonly number[];
  readonly values: TextTable<true>;
}

/** A tick field, or the slot of a column. */
export type KeyPart = TickField | number;

/** The input settings, checked, with each column or path turned into the number of a slot. */
export interface Plan {
  /** The path of each slot. Plans that were made together share this list. */
  readonly paths: readonly string[];
  /** All the plans that `makePlans` made together, in order, including this one. */
  readonly together?: readonly Plan[];
  /** The slots that this plan names. */
  readonly slots: readonly number[];
  /** Which of `listsOf(paths)` it walks, or -1. */
  readonly list: number;
  readonly neighbours: readonly Neighbours[];
  readonly bindings: readonly Binding[];
  readonly when: Formula | undefined;
  /** The formulas of the bindings and of the extra fields. */
  readonly formulas: readonly FieldFormula[];
  readonly skips: readonly SkipRule[];
  readonly extras: readonly Binding[];
  readonly key: readonly KeyPart[];
  readonly unit: TimeUnit | undefined;
  readonly times: TimeSettings;
  /** Undefined for UTF-8. */
  readonly transcoder: Transcoder | undefined;
  /** Its place in `inputs`, for messages. */
  readonly entry: number | undefined;
}

type SlotOf = (path: string) => number;

const UNITS_BY_PRECEDENCE = ['us', 'ns', 'ms', 's'] as const;

function refuse(message: string): never {
  throw new SieveError('usage', 'input_settings', message);
}

/** Plans that share their slots, so that a record is read once for all of them. */
export function makePlans(entries: readonly InputSettings[]): Plan[] {
  const paths: string[] = [];
  const together: Plan[] = [];
  for (const entry of entries) together.push({ ...planOver(paths, entry), together });
  return together;
}

export function makePlan(settings: InputSettings): Plan {
  return planOver([], settings);
}

function planOver(paths: string[], settings: InputSettings): Plan {
  const used: string[] = [];
  const slotOf: SlotOf = (path) => {
    used.push(path);
    return paths.includes(path) ? paths.indexOf(path) : paths.push(path) - 1;
  };
  const bindings = TICK_FIELDS.map((field) => bind(field, settings, slotOf));
  const when =
    settings.when === undefined
      ? undefined
      : formulaOf(`${sectionOf(settings, 'when')}.when`, settings.when, slotOf);
  const skips = Object.entries(settings.skip ?? {}).map(([name, values]) => {
    const mapped = bindings.find(({ field, named }) => named && field === name)?.sources[0].slots;
    return {
      name,
      section: `${sectionOf(settings, `skip.${name}`)}.skip`,
      slots: [slotOf(name), ...(mapped?.length === 1 ? mapped : [])],
      values: new TextTable(values.map((value) => [String(value), true] as const)),
    };
  });
  const extras = bindExtras(settings, slotOf);
  const key = (settings.dedupKey ?? []).map(
    (name) => keyFieldOf(name, settings) ?? slotOf(keyColumn(name, settings)),
  );
  return {
    ...listsFor(paths, [...used], bindings, slotOf),
    paths,
    bindings,
    when,
    formulas: [...bindings, ...extras].flatMap(({ formula }) => formula ?? []),
    skips,
    extras,
    key,
    unit: settings.timeUnit,
    times: timeSettingsOf(settings),
    transcoder: Transcoder.from(settings.encoding),
    entry: settings.entry?.index,
  };
}

/** In `dedup.key`, an extra field stands for the column that it is read from. */
function keyColumn(name: string, { extra = {} }: InputSettings): string {
  const [from, ...joined] = [(Object.hasOwn(extra, name) ? extra[name].from : undefined) ?? name].flat();
  if (typeof from !== 'string' || joined.length > 0)
    refuse(`dedup.key names ${name}, an extra field that is joined or computed. Name its columns instead.`);
  return from;
}

function listsFor(
  paths: readonly string[],
  used: readonly string[],
  bindings: readonly Binding[],
  slotOf: SlotOf,
): Pick<Plan, 'slots' | 'list' | 'neighbours'> {
  const problem = listProblem(used);
  if (problem !== undefined) refuse(problem);
  const walked = used.map(listPathOf).find(Boolean);
  const priceSlots = bindings.flatMap((binding) => (binding.field === 'price' ? columnsOf(binding) : []));
  const pricePaths = priceSlots.map((slot) => paths[slot]);
  return {
    slots: [...new Set(used)].map(slotOf),
    list: listsOf(paths).findIndex(({ path }) => path === walked),
    neighbours: neighboursOf(pricePaths, used, slotOf),
  };
}

/** The entry of one section that is about `field`, under any of its names. */
function entryFor<T>(
  field: TickField,
  section: string,
  entries: Readonly<Record<string, T>> = {},
): { name: string; value: T; unit: TimeUnit | undefined } | undefined {
  const names = Object.keys(entries).filter((name) => {
    const parsed = parseFieldName(name);
    if (parsed === undefined)
      refuse(`input.${section}.${name} is not a tick field. They are ${TICK_FIELDS.join(', ')}.`);
    return parsed.field === field;
  });
  if (names.length > 1) refuse(`input.${section} has both ${names.join(' and ')}. Keep one.`);
  return names.length === 0
    ? undefined
    : { name: names[0], value: entries[names[0]], unit: parseFieldName(names[0])?.unit };
}

function bind(field: TickField, settings: InputSettings, slotOf: SlotOf): Binding {
  const named = entryFor(field, 'fields', settings.fields);
  const constant = entryFor(field, 'constants', settings.constants);
  const values = entryFor(field, 'values', settings.values)?.value;
  const spellings = Object.entries(values ?? {}).map(
    ([spelling, value]) => [spelling, literal(field, `values.${field}.${spelling}`, String(value))] as const,
  );
  const setting = `${sectionOf(settings, `fields.${named?.name ?? field}`)}.fields.${field}`;
  let sources: readonly Source[];
  let formula: FieldFormula | undefined;
  if (named !== undefined)
    ({ sources, formula } = namedSource(setting, field, named.value, named.unit, slotOf));
  else if (constant !== undefined) sources = [{ slots: [], unit: constant.unit }];
  else if (field === 'total_qty' && (settings.fields?.qty ?? settings.constants?.qty) !== undefined)
    sources = [{ slots: [], unit: undefined }];
  else sources = ownNames(field).map((name) => ({ slots: [slotOf(name)], unit: parseFieldName(name)?.unit }));
  return {
    field,
    setting,
    sources,
    named: named !== undefined,
    formula,
    constant: constant && literal(field, `constants.${field}`, String(constant.value)),
    spellings: spellings.length === 0 ? undefined : new TextTable(spellings),
  };
}

function bindExtras(settings: InputSettings, slotOf: SlotOf): Binding[] {
  return Object.entries(settings.extra ?? {}).map(([name, { from = name, type }]) => {
    const field = type === 'text' ? 'party' : 'price';
    const setting = `${sectionOf(settings, `extra.${name}`)}.extra.${name}`;
    const source = namedSource(setting, field, from, undefined, slotOf);
    return {
      field,
      setting,
      extra: { name, type },
      ...source,
      named: true,
      constant: undefined,
      spellings: undefined,
    };
  });
}

function namedSource(
  setting: string,
  field: TickField,
  from: FieldSource,
  unit: TimeUnit | undefined,
  slotOf: SlotOf,
): Pick<Binding, 'sources' | 'formula'> {
  if (typeof from === 'object' && 'expr' in from) {
    const formula = fieldFormulaOf(setting, TARGETS[field].type, from.expr, slotOf);
    return { formula, sources: [{ slots: [formula.slot], unit: unit ?? unitOfResult(formula) }] };
  }
  const paths = [from].flat();
  if (paths.length === 0) refuse(`${setting} names no column.`);
  return { sources: [{ slots: paths.map(slotOf), unit: unit ?? unitInName(paths[0]) }] };
}

function unitInName(path: string): TimeUnit | undefined {
  return parseFieldName(path.slice(path.lastIndexOf('.') + 1).toLowerCase())?.unit;
}

/** An expression that only passes on columns which all name one unit has that unit. */
function unitOfResult({ expression }: Formula): TimeUnit | undefined {
  const units = new Set(expression.onlyPasses() ? expression.passedNames().map(unitInName) : []);
  return units.size === 1 ? [...units][0] : undefined;
}

/** The slots of the record that a binding reads. */
export function columnsOf({ formula, sources }: Binding): readonly number[] {
  return formula?.inputs ?? sources.flatMap(({ slots }) => slots);
}

export function allFormulas({ when, formulas }: Plan): Formula[] {
  return when === undefined ? [...formulas] : [when, ...formulas];
}

function ownNames(field: TickField): string[] {
  return TARGETS[field].type === 'time'
    ? [...UNITS_BY_PRECEDENCE.map((unit) => `${field}_${unit}`), field]
    : [field];
}

function literal(field: TickField, setting: string, value: string): Literal {
  const target = TARGETS[field];
  if (value !== '' && target.type === 'word' && target.words.codeOf(value) === undefined) {
    refuse(
      `input.${setting} is ${JSON.stringify(value)}, and must be one of ${target.words.names.join(', ')}.`,
    );
  }
  if (target.type === 'number' && !Number.isFinite(Number(value))) {
    refuse(`input.${setting} is ${JSON.stringify(value)}, and must be a number.`);
  }
  return new Literal(value);
}

/** Throws a usage error for a setting that no input could satisfy. */
export function checkInputSettings(settings: InputSettings): void {
  makePlan(settings);
}
