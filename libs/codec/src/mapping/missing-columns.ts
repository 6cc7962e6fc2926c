import type { TickField } from '../input-settings';
import { forEntry } from './fault';
import { allFormulas } from './plan';
import type { RowMapper } from './row-mapper';

function requiredFields({ readers }: RowMapper): TickField[] {
  const onlyTrades = !readers.some(({ field, possible }) => field === 'kind' && possible);
  const hasQuotes = readers.some(({ field, possible }) => (field === 'bid' || field === 'ask') && possible);
  const hasPrices = readers.some(({ field, possible }) => (field === 'price' || field === 'qty') && possible);
  const hasTotals = readers.some(
    ({ field, possible, binding }) => field === 'total_qty' && (possible || binding.named),
  );
  const amounts: TickField[] = hasTotals ? ['price'] : ['price', 'qty'];
  return ['symbol', 'event_time', ...(onlyTrades || (hasPrices && !hasQuotes) ? amounts : [])];
}

export function adviceFor(field: TickField): string {
  if (field === 'event_time') return 'Name its column in input.fields.event_time.';
  const quotes = field === 'price' ? ' For a feed of quotes, set input.constants.kind to QUOTE.' : '';
  return `Name its column in input.fields.${field}, or give its value in input.constants.${field}.${quotes}`;
}

/**
 * Returns one sentence for each column that the mapping needs and that is not among the `known` ones of the header or
 * schema.
 */
export function missingColumns(mapper: RowMapper, known: readonly string[] = []): string[] {
  const { plan, layout, readers } = mapper;
  const absent = (setting: string, slots: readonly number[]): string[] =>
    slots
      .filter((slot) => layout[slot] === undefined)
      .map((slot) => `${setting} names ${JSON.stringify(plan.paths[slot])}, but there is no such column.`);
  const needed = [...requiredFields(mapper), ...plan.key];
  return [
    ...readers.flatMap(({ field, binding, possible }) => {
      if (binding.named) return absent(binding.setting, binding.sources[0].slots);
      return possible || !needed.includes(field)
        ? []
        : [`There is no column for ${field}. ${forEntry(adviceFor(field), plan.entry)}`];
    }),
    ...plan.extras.flatMap((binding) => absent(binding.setting, binding.sources[0].slots)),
    ...allFormulas(plan).flatMap(({ setting, expression, inputs }) =>
      expression.names
        .filter((_, index) => layout[inputs[index]] === undefined)
        .map((name) => `${setting} ${expression.unknownName(name, 'column', known).message}`),
    ),
    ...plan.skips.flatMap(({ section, slots }) =>
      slots.some((slot) => layout[slot]) ? [] : absent(section, [slots[0]]),
    ),
    ...absent(
      'dedup.key',
      plan.key.filter((part) => typeof part === 'number'),
    ),
  ];
}
