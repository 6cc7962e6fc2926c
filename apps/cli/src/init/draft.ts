import type { SampleValue } from '@ticksieve/codec';
import { TODO_TAG } from '../config/document';
import { formatCount } from '../printable';
import { mappingFor, type Mapping } from './mapping';
import { messageTypes, type MessageType } from './message-types';
import { quoteColumns } from './names';
import { rowsOf, type Envelope } from './rows';
import { cell } from './table';
import { quote, quoteAll, type Setting } from './yaml-text';

const MOST_LISTED = 30;
const SECTIONS = ['fields', 'constants', 'values'] as const;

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

export interface Origin {
  /** The name of the file or of the topic. */
  readonly name: string;
  /** How many records were read. */
  readonly read: number;
  /** Whether those were all. */
  readonly complete?: boolean;
  /** For a topic, by record. */
  readonly envelopes?: readonly Envelope[];
  /** For a file with no header. */
  readonly columns?: readonly string[];
  readonly encoding?: string;
}

export interface Draft {
  readonly text: string;
  /** How many lines are marked as unchecked. No command takes the configuration until all the marks are removed. */
  readonly open: number;
}

export function draftConfig(records: readonly SampleValue[], origin: Origin): Draft {
  const { name, envelopes } = origin;
  const rows = records.flatMap((record, index) => rowsOf(record, envelopes?.[index]));
  const types = messageTypes(rows);
  const mappings = types.map((type) => mappingFor(type, envelopes ? undefined : name));
  const shared = fileSettings(origin);
  const quotes = mergeSettings(types);
  const open = [...shared, ...quotes, ...mappings.flatMap(({ settings }) => settings)].filter(
    ({ doubt }) => doubt,
  ).length;
  const input = [...shared.map(lineOf), ...(mappings.length === 1 ? linesOf(mappings[0]) : [])];
  const entries = mappings.flatMap((mapping) =>
    linesOf(mapping).map((line, index) => `${index === 0 ? '-' : ' '} ${line}`),
  );
  const extent = origin.complete ? 'all' : envelopes ? 'the newest' : 'the first';
  const lines = [
    `# A starting configuration for ${quote(name)}, from ${extent} ${formatCount(origin.read)} of its records.`,
    ...(open > 0
      ? [`# The sample cannot settle the lines marked ${TODO_TAG}. Check each, then delete its mark.`]
      : []),
    ...(envelopes ? [`topics: { input: ${quote(name)} }`] : []),
    ...block('input', input),
    ...block('inputs', mappings.length > 1 ? entries : []),
    ...block('quotes', quotes.map(lineOf)),
  ];
  return { text: `${lines.join('\n')}\n${REST}`, open };
}

function fileSettings({ columns, encoding }: Origin): Setting[] {
  const doubt = 'The file has no header. Name its columns, here and below.';
  return [
    ...(encoding === undefined ? [] : [{ key: 'encoding', value: quote(encoding) }]),
    ...(columns === undefined ? [] : [{ key: 'columns', value: `[${quoteAll(columns)}]`, doubt }]),
  ];
}

/** MetaTrader and others send only the side that has changed. */
function mergeSettings(types: readonly MessageType[]): Setting[] {
  const isOneSided = ({ role, table }: MessageType): boolean => {
    const book = quoteColumns(table);
    const lacks = (side: 'bid' | 'ask'): boolean =>
      table.rows.some((row) => cell(row, book.get(side)) === '');
    return role === 'quote' && lacks('bid') && lacks('ask') && book.has('bid') && book.has('ask');
  };
  const doubt = 'Some quotes have one side. Does the other still stand? If it is gone, write latest.';
  return types.some(isOneSided) ? [{ key: 'merge', value: 'sides', doubt }] : [];
}

function block(key: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : [`${key}:`, ...lines.map((line) => `  ${line}`)];
}

function linesOf({ settings, unused }: Mapping): string[] {
  const inSection = (name?: string): Setting[] => settings.filter(({ section }) => section === name);
  const has = (name: string): boolean => inSection('fields').some(({ key }) => key === name);
  return [
    ...inSection()
      .filter(({ key }) => key === 'when')
      .map(lineOf),
    ...SECTIONS.flatMap((name) => block(name, inSection(name).map(lineOf))),
    ...inSection()
      .filter(({ key }) => key !== 'when')
      .map(lineOf),
    ...(has('event_id') || has('seq')
      ? []
      : ['# No column looks like an id. Without fields.event_id or dedup.key, duplicates stay.']),
    ...(has('price') && !has('side')
      ? ["# No column looks like the aggressor's side, which pressure needs."]
      : []),
    ...(unused.length > 0 ? [`# Not mapped: ${quoteAll(unused.slice(0, MOST_LISTED))}`] : []),
  ];
}

function lineOf({ key, value, note, doubt }: Setting): string {
  const remark = doubt && note ? `${doubt} (${note})` : (doubt ?? note);
  return `${key}: ${doubt ? `${TODO_TAG} ` : ''}${value}${remark ? ` # ${remark}` : ''}`;
}
