import { MAPPABLE_NAMES } from '@ticksieve/codec';

export interface Sample {
  readonly columns: readonly string[];
  readonly rows: readonly Readonly<Record<string, string>>[];
}

/** By field, its column, or the columns to join. */
export type FieldColumns = Map<string, string[]>;

/** What feeds call each field, likeliest first, in lower case and without separators. */
const USUAL_NAMES: Readonly<Record<string, string>> = {
  symbol:
    'symbol ticker sym instrument instrumentid securityid security productid product pair contract market code isin ric s',
  event_time:
    'eventtime tradetime transacttime timestamp datetime exchangetime exchangetimestamp time ts tsevent executedat createdat date',
  event_id: 'eventid tradeid execid matchid tid applseqnum transactionid txid id uuid',
  source: 'source venue exchange channelno channel',
  kind: 'kind',
  side: 'side aggressor aggressorside takerside direction tradebsflag bsflag buysell',
  price: 'price tradeprice lastpx lastprice px last p',
  qty: 'qty quantity tradeqty size lastqty lastsize shares volume vol amount q',
  bid: 'bid bidprice bidpx bestbid',
  bid_qty: 'bidqty bidsize bidsz bidquantity',
  ask: 'ask askprice askpx bestask offer offerpx',
  ask_qty: 'askqty asksize asksz askquantity offersize',
  party: 'party account accountid trader traderid',
};

/** A column with fewer different values than this is no id. Copies of a feed still leave a half or a third. */
const LEAST_DISTINCT_SHARE = 0.3;

function fold(column: string): string {
  return column.toLowerCase().replace(/[^a-z0-9]/g, '');
}

export function valuesOf({ rows }: Sample, columns: readonly string[]): string[] {
  return rows
    .map((row) =>
      columns
        .map((column) => row[column] ?? '')
        .join(' ')
        .trim(),
    )
    .filter(Boolean);
}

/** Goes by the whole name, and then by the last step of a dotted path. */
export function findColumn(columns: readonly string[], names: string): string | undefined {
  const bare = (column: string): string =>
    fold(column.slice(column.lastIndexOf('.') + 1).replace(/_(s|ms|us|ns)$/, ''));
  for (const name of names.split(' ')) {
    const column = columns.find((each) => fold(each) === name) ?? columns.find((each) => bare(each) === name);
    if (column !== undefined) return column;
  }
  return undefined;
}

export function guessFields(sample: Sample): FieldColumns {
  const fields: FieldColumns = new Map(
    MAPPABLE_NAMES.filter((name) => sample.columns.includes(name)).map((name) => [name, [name]]),
  );
  const unused = (): string[] =>
    sample.columns.filter((column) => ![...fields.values()].flat().includes(column));
  for (const [field, names] of Object.entries(USUAL_NAMES)) {
    if (fields.has(field) || (field === 'event_time' && timeField(fields))) continue;
    const column = findColumn(unused(), names);
    if (column === undefined || (field === 'event_id' && !looksLikeId(sample, column, fields))) continue;
    fields.set(field, [column]);
  }
  const time = fields.get('event_time');
  const date = findColumn(unused(), 'date tradedate day');
  if (time && date !== undefined && /^\d\d?:\d\d/.test(valuesOf(sample, time)[0] ?? '')) time.unshift(date);
  return fields;
}

export function timeField(fields: FieldColumns): string | undefined {
  return [...fields.keys()].find((field) => field.startsWith('event_time'));
}

function looksLikeId(sample: Sample, column: string, fields: FieldColumns): boolean {
  const scoped = new Set(valuesOf(sample, [...(fields.get('symbol') ?? []), column]));
  return scoped.size >= LEAST_DISTINCT_SHARE * valuesOf(sample, [column]).length;
}
