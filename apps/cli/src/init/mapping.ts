import { MAPPABLE_NAMES, parseFieldName } from '@ticksieve/codec';
import { quoteSettings, tradeSettings } from './amounts';
import { idSettings, symbolColumn, symbolSetting } from './identity';
import type { MessageType } from './message-types';
import { lastStep, named, quoteColumns, tradeColumns } from './names';
import type { Table } from './table';
import { timeSettings } from './time';
import { typeColumns } from './type-words';
import { field, quote, type Setting } from './yaml-text';

const SHOWN_CHARACTERS = 40;

export interface Mapping {
  readonly settings: readonly Setting[];
  readonly unused: readonly string[];
}

/** The settings for one type of message. `fileName` is undefined for a topic. */
export function mappingFor({ role, table, when }: MessageType, fileName: string | undefined): Mapping {
  const settings: Setting[] = [...(when ? [when] : []), ...timeSettings(table, fileName)];
  const types = typeColumns(table);
  const spare = (): string[] =>
    table.columns.filter(
      (column) =>
        !/^\$(key|timestamp)$/.test(column) && !settings.some(({ columns }) => columns?.includes(column)),
    );
  const add = (name: string, columns: readonly string[]): void => {
    const column = columns.find((each) => spare().includes(each) && !types.includes(each));
    if (column !== undefined) settings.push(field(name, column));
  };
  const hasTrades = role === 'trade' || (role === 'mixed' && tradeColumns(table, 'price').length > 0);
  if (hasTrades) settings.push(...tradeSettings(table, symbolColumn(table)));
  // Protobuf gives 0 for a bid or an ask that a trade leaves out.
  const hasBook = [...quoteColumns(table).values()].some((column) => table.numbers(column).some(Boolean));
  if (role === 'quote' || hasBook) settings.push(...quoteSettings(table));
  if (role === 'quote') settings.push({ section: 'constants', key: 'kind', value: 'QUOTE' });
  if (role === 'mixed') settings.push(field('kind', 'kind'));
  else if (role === 'trade' && table.columns.some((column) => column.toLowerCase() === 'kind'))
    settings.push({ section: 'constants', key: 'kind', value: 'TRADE' });
  settings.unshift(symbolSetting(table, spare()));
  // Polygon and Alpaca call the exchange `x`, and each exchange counts its own ids.
  const exchanges = table.columns.filter(
    (column) => hasTrades && lastStep(column) === 'x' && isCode(table, column),
  );
  add('source', [...named(table, 'source'), ...exchanges]);
  add('party', named(table, 'party'));
  settings.push(...idSettings(table, spare(), settings, hasTrades));
  // The mapping finds these by their own names, so the draft shows them.
  const isSet = (name: string): boolean =>
    settings.some(({ key }) => parseFieldName(key)?.field === parseFieldName(name)?.field);
  for (const name of MAPPABLE_NAMES) if (!isSet(name) && !name.startsWith('event_time')) add(name, [name]);
  const withExample = (setting: Setting): Setting => {
    const values = (setting.columns ?? []).map((column) => table.values(column)[0]);
    if (values.length === 0) return setting;
    const example = `like ${quote(values.join(' ').slice(0, SHOWN_CHARACTERS))}`;
    return { ...setting, note: setting.note ? `${example}: ${setting.note}` : example };
  };
  return { settings: settings.map(withExample), unused: spare() };
}

function isCode(table: Table, column: string): boolean {
  return table.values(column).every((value) => /^([A-Z]|\d{1,2})$/.test(value));
}
