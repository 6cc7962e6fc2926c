import { FIELDS, MAX_EXTRA_FIELDS, SieveError, type ExtraField } from '@ticksieve/engine';
import { entriesOf, MAPPABLE_NAMES, type InputSettings } from '../input-settings';

/** A name that suits a CSV header, an Avro field and an expression alike. */
const NAME = /^[A-Za-z]\w{0,63}$/;

/** The fields of a tick and of a features record, and the words of an expression. */
const TAKEN = new Set([
  ...MAPPABLE_NAMES,
  ...FIELDS.map(({ name }) => name),
  ...['as_of_us', 'cause', 'true', 'false', 'null', 'in', 'this'],
]);

function refuse(message: string): never {
  throw new SieveError('usage', 'input_settings', message);
}

/** The extra fields of all these mappings, in the order in which they are first named. Throws a usage error. */
export function extraFieldsOf(inputs: readonly InputSettings[]): ExtraField[] {
  // Many readers of CSV and Avro ignore the letter case of a name.
  const fields = new Map<string, ExtraField>();
  for (const [name, { type }] of inputs
    .flatMap(entriesOf)
    .flatMap(({ extra = {} }) => Object.entries(extra))) {
    const folded = name.toLowerCase();
    const known = fields.get(folded) ?? { name, type };
    if (!NAME.test(name))
      refuse(
        `input.extra has the name ${JSON.stringify(name)}. Use a letter and then up to 63 letters, digits and _.`,
      );
    if (TAKEN.has(folded)) refuse(`input.extra.${name} has a name that is reserved. Choose another.`);
    if (known.name !== name) refuse(`input.extra has both ${known.name} and ${name}. Keep one spelling.`);
    if (known.type !== type)
      refuse(`input.extra.${name} has the type ${known.type} in one input and ${type} in another. Keep one.`);
    fields.set(folded, known);
  }
  if (fields.size > MAX_EXTRA_FIELDS)
    refuse(`input.extra has ${fields.size} fields, and an app may have ${MAX_EXTRA_FIELDS}.`);
  return [...fields.values()];
}

/** The setting that reads these fields from a standard tick. */
export function underOwnNames(fields: readonly ExtraField[] = []): InputSettings['extra'] {
  return Object.fromEntries(fields.map(({ name, type }) => [name, { type }]));
}
