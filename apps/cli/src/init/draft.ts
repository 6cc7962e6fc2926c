import { TIME_UNITS } from '@ticksieve/codec';
import { KIND_NAMES, SIDE_NAMES } from '@ticksieve/engine';
import { printable } from '../printable';
import { findColumn, guessFields, timeField, valuesOf, type FieldColumns, type Sample } from './guess-fields';

const NUMBER = /^[-+]?\d+(\.\d*)?(e[-+]?\d+)?$/i;
const ZONED = /\d:\d\d(:\d\d)?([.,]\d+)? ?(z|utc|gmt|[-+]\d\d(:?\d\d)?)$/i;
const KNOWN_SPELLINGS: Readonly<Record<string, readonly string[]>> = {
  side: [...SIDE_NAMES, 'B', 'S'],
  kind: KIND_NAMES,
};
const MOST_LISTED = 30;
const SHOWN_CHARACTERS = 40;

const REST = `
dedup:
  horizon: 1h # How long an id is remembered, in event time. Older ticks are rejected as too_old.

# By default: notional, vwap, count and pressure over 1s, 10s and 1m, high_1m, low_1m, pressure_100 and vwap_100.
# features:
#   - { name: volume_1m, fn: volume, window: 1m }
#   - { name: vwap_100, fn: vwap, last: 100 }
# alerts:
#   - { name: heavy, feature: volume_1m, above: 1000000, clear: 800000 }

# For ticksieve run and publish:
# kafka: { brokers: [localhost:9092] }
# registry: { url: http://localhost:8081 }
`;

/** Text from the file as one YAML scalar, which can neither end its line nor name a variable. */
function quote(text: string): string {
  return /^[A-Za-z_][\w.]*$/.test(text)
    ? text
    : printable(JSON.stringify(text)).replace(/\$(?=\{)/g, '\\x24');
}

function list(items: readonly string[]): string {
  return items.length === 1 ? quote(items[0]) : `[${items.map(quote).join(', ')}]`;
}

/** A configuration for the sample. What the sample cannot tell is a commented line marked TODO. */
export function draftConfig(name: string, sample: Sample, headerless: boolean): string {
  const fields = guessFields(sample);
  const unused = sample.columns.filter((column) => ![...fields.values()].flat().includes(column));
  const input = [
    ...(headerless
      ? [`columns: [${sample.columns.join(', ')}] # TODO: the file has no header. Name its columns.`]
      : []),
    'fields: # Matched by name, so check each.',
    ...[...mappedFields(sample, fields), ...missingFields(fields, unused)].map((line) => `  ${line}`),
    ...(unused.length > 0
      ? [`# Columns not used: ${unused.slice(0, MOST_LISTED).map(quote).join(', ')}`]
      : []),
    ...(fields.has('symbol')
      ? []
      : ['# constants: { symbol: ABC } # TODO: for a file of one symbol. Otherwise map symbol above.']),
    ...timeSettings(sample, fields),
    ...spellings(sample, fields),
    '# skip: { column: [value] } # For rows that are no ticks.',
  ];
  const heading = `# A starting configuration for ${quote(name)}, from its first rows.`;
  return `${heading}\ninput:\n${input.map((line) => `  ${line}\n`).join('')}${REST}`;
}

function mappedFields(sample: Sample, fields: FieldColumns): string[] {
  return [...fields].map(([field, columns]) => {
    const [example] = valuesOf(sample, columns);
    const remark =
      example === undefined ? 'empty in the sample' : `like ${quote(example.slice(0, SHOWN_CHARACTERS))}`;
    return `${field}: ${list(columns)} # ${remark}`;
  });
}

function missingFields(fields: FieldColumns, unused: readonly string[]): string[] {
  const needed = [
    'symbol',
    ...(timeField(fields) ? [] : ['event_time']),
    ...(fields.has('bid') ? [] : ['price', 'qty']),
  ];
  const lines = needed
    .filter((field) => !fields.has(field))
    .map((field) => `# ${field}: column # TODO: no column has a usual name for it.`);
  if (!fields.has('event_id') && !fields.has('seq')) {
    lines.push('# event_id: column # TODO: with no id and no seq, duplicates cannot be recognised.');
  }
  if (!fields.has('kind') && fields.has('bid') && !fields.has('price')) {
    lines.push(
      '# kind: column # TODO: rows are trades unless kind says otherwise. For quotes only, set constants: { kind: QUOTE }.',
    );
  }
  const sequence = fields.has('seq')
    ? undefined
    : findColumn(unused, 'seq sequence seqno seqnum sequencenumber');
  if (sequence !== undefined)
    lines.push(`# seq: ${quote(sequence)} # Only if it counts 1, 2, 3 for each symbol and source.`);
  return lines;
}

function timeSettings(sample: Sample, fields: FieldColumns): string[] {
  const columns = fields.get(timeField(fields) ?? '') ?? [];
  const [example] = valuesOf(sample, columns);
  if (example === undefined || ZONED.test(example)) return [];
  if (!NUMBER.test(example))
    return ['# timeZone: UTC # TODO: the times have no zone. Name it, like America/New_York.'];
  if (/(^|\.)event_time_(s|ms|us|ns)$/.test(columns[0])) return [];
  const readings = TIME_UNITS.map((unit, step) => ({
    unit,
    date: new Date(Number(example) * 1000 ** (1 - step)),
  }));
  const likely = readings.find(({ date }) => date.getUTCFullYear() < 2100);
  const reading = likely ? ` In ${likely.unit}, the first is ${likely.date.toISOString()}.` : '';
  return [`# timeUnit: ${likely?.unit ?? 'ns'} # TODO: the times are numbers in s, ms, us or ns.${reading}`];
}

function spellings(sample: Sample, fields: FieldColumns): string[] {
  const lines = Object.entries(KNOWN_SPELLINGS).flatMap(([field, known]) => {
    const unknown = [...new Set(valuesOf(sample, fields.get(field) ?? []))].filter(
      (value) => !known.includes(value.toUpperCase()),
    );
    const pairs = unknown
      .slice(0, MOST_LISTED)
      .map((value) => `${quote(value)}: ${field === 'side' ? 'UNKNOWN' : 'TRADE'}`);
    const names = field === 'side' ? SIDE_NAMES : KIND_NAMES;
    return pairs.length > 0
      ? [`#   ${field}: { ${pairs.join(', ')} } # TODO: which of ${names.join(', ')} is each?`]
      : [];
  });
  return lines.length > 0 ? ['# values:', ...lines] : [];
}
