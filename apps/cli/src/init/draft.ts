import type { SampleValue } from '@ticksieve/codec';
import { TODO_TAG } from '../config/document';
import { formatCount } from '../printable';
import { mappingFor, type Mapping } from './mapping';
import { messageTypes } from './message-types';
import { rowsOf, type Envelope } from './rows';
import { quote, quoteAll, reference, type Setting } from './yaml-text';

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
  /** How many lines are marked. No command takes the configuration until none is. */
  readonly open: number;
}

export function draftConfig(records: readonly SampleValue[], origin: Origin): Draft {
  const { name, envelopes } = origin;
  const rows = records.flatMap((record, index) => rowsOf(record, envelopes?.[index]));
  const mappings = messageTypes(rows).map((type) => mappingFor(type, envelopes ? undefined : name));
  const shared = fileSettings(origin);
  const open = [...shared, ...mappings.flatMap(({ settings }) => settings)].filter(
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
    ...unused
      .filter((column) => has('price') && /cond(itions?)?(\.0)?$/i.test(column))
      .map((column) => quote(`!has(${reference(column.replace(/\.0$/, ''))}, 'Q')`))
      .map((when) => `# Trades of every condition count. To leave some out, add to when: ${when}`),
    ...(unused.length > 0 ? [`# Not mapped: ${quoteAll(unused.slice(0, MOST_LISTED))}`] : []),
  ];
}

function lineOf({ key, value, note, doubt }: Setting): string {
  const remark = doubt && note ? `${doubt} (${note})` : (doubt ?? note);
  return `${key}: ${doubt ? `${TODO_TAG} ` : ''}${value}${remark ? ` # ${remark}` : ''}`;
}
