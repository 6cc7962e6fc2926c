import type { Table } from './table';

/** What venues and vendors call things, likeliest first, in lower case and without separators. */
const USUAL_NAMES = {
  symbol: `symbol ticker sym instid instrumentname instrument tradingsymbol rawsymbol symbolid instrumentid securityid
    htscsecurityid securitycode security productid productcode product currencypair pair contract contractcode symroot
    tscode stockcode windcode code coin isin ric marketid market 万得代码 证券代码 股票代码 合约代码 代码 s`,
  time: `eventtime tradetime transacttime transactiontime tradetimestamp tsevent exchangetime exchangetimestamp exchtime
    timeexchange exchts matchtime exectime executiontime executedat execdate tradets siptimestamp
    timestamp datetime mdtime ticktime quotetime updatetime datatimestamp time timem timemsc gmttime utctime timeutc cts ts tstamp
    mts microtimestamp createtime createdat created unixtime unix epoch tradedatetime sendingtime 成交时间 时间
    participanttimestamp t e seconds date tradedate`,
  receiveTime: 'localtimestamp localtime tsrecv recvtime receivetime receivedat receipttimestamp arrivaltime',
  date: 'actionday mddate date tradedate datel calendardate day tradingdate tradingday 自然日 成交日期 日期 d',
  subsecond:
    'updatemillisec millisec milliseconds millisecond millis msec ms microseconds micros nanoseconds nanos',
  id: `eventid tradeid trdmatchid execid executionid matchid matchnumber aggtradeid aggregatetradeid dealid tid tradeno
    tradenum tradeindex tradeseqno applseqnum transactionid txid uid id uuid 成交编号`,
  source: 'source venue exchange exchangeid ex exch publisherid channelno channel',
  side: `aggressorside aggressor takerside side tradeside direction tradedirection tradebsflag bsflag buysell bs makerside askbid
    bs标志 买卖方向`,
  buyerIsMaker: 'isbuyermaker buyerismaker buyermaker isbuyermm wasbuyermaker m',
  buyerIsTaker: 'isbuyertaker buyeristaker isbuy isbuyer',
  price: `tradeprice tradepx execprice executionprice fillprice matchprice dealprice lastpx price lastprice lasttradeprice
    lasttradedprice ltp px prc last rate 成交价 成交价格 最新价 价格 p`,
  qty: `tradeqty tradequantity tradesize execqty fillqty lastqty lastshares qty quantity tradevolume lastsize lastsz lastvolume
    lasttradedquantity ltq size sz shares baseqty basevolume baseamount volume vol 成交量 成交数量 数量 amount s v q`,
  totalQty: `totalqty totalvolume totalvolumetrade totaltradevolume cumvolume cumulativevolume cumqty cumvol accvolume
    accvol acvol accumulatedvolume dayvolume volumetraded`,
  party: 'party account accountid trader traderid',
  sequence: 'sequence seqno seqnum sequencenumber',
  type: `type msgtype messagetype eventtype recordtype rectype rowtype ticktype datatype updatetype exectype tradetype
    tradecode functioncode action event ev e t channel topic stream ch table feed method subject kind
    成交代码 tradecorrectionindicator correction corr trcorr`,
} as const;

export type Meaning = keyof typeof USUAL_NAMES;

const RANKS = new Map(
  Object.entries(USUAL_NAMES).map(([meaning, names]) => [meaning, names.split(/\s+/)] as const),
);

const UNIT_OR_SCALE =
  /(?<=[a-z])(_(s|ms|us|ns|sec|millis|micros|nanos|utc|str|e\d)|Ms|Us|Ns|E[p\d])$|\.seconds$/;

export function fold(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

export function lastStep(column: string): string {
  return column.slice(column.lastIndexOf('.') + 1);
}

export function parentOf(column: string): string {
  return column.slice(0, column.lastIndexOf('.') + 1);
}

export function isPosition(column: string): boolean {
  return /^\d+$/.test(lastStep(column));
}

/**
 * The columns with a usual name for the thing, likeliest first. A name is the whole path or its last step. What is
 * in the list of ticks goes before what is beside it.
 */
export function named({ columns }: Table, meaning: Meaning): string[] {
  const names = RANKS.get(meaning) ?? [];
  const rank = (column: string): number => {
    const forms = [column, lastStep(column), lastStep(column.replace(UNIT_OR_SCALE, ''))];
    return Math.min(...forms.map((form) => names.indexOf(fold(form))).filter((index) => index >= 0));
  };
  const outside = (column: string): number => Number(!column.includes('*'));
  return columns
    .filter((column) => !column.startsWith('$') || column.startsWith('${'))
    .map((column) => ({ column, rank: rank(column) }))
    .filter((each) => each.rank < Infinity)
    .sort((a, b) => outside(a.column) - outside(b.column) || a.rank - b.rank)
    .map(({ column }) => column);
}

export type BookField = 'bid' | 'bid_qty' | 'ask' | 'ask_qty';

const SIZE = 'size|siz|sz|qty|quantity|amount|volume|vol|v|q|s';
const BOOK_NAME = new RegExp(
  `^(?:best|top|l1)?(?:(bids?|买)|asks?|offers?|ofr|卖)(\\d*)(?:price|px|prc|p|价|(${SIZE}|量))?(\\d*)$`,
);
const SHORT_BOOK_NAME = /^(?:(b)|a)(\d*)(?:p|px|(s|v|q|sz))(\d*)$/;
const BOOK_POSITION = /(?:^|\.)(?:(bids?|b)|asks?|offers?|a)(?:\.0)?\.([01])$/i;

/** Reads names like `bid_px_00`, `AskVolume1`, `asks[0].price` and `bids.0.1`. */
function bookLevel(column: string): { field: BookField; level: number } | undefined {
  const fieldOf = (bid: unknown, size: unknown): BookField => `${bid ? 'bid' : 'ask'}${size ? '_qty' : ''}`;
  const position = BOOK_POSITION.exec(column);
  if (position) return { field: fieldOf(position[1], position[2] === '1'), level: 0 };
  const steps = column.split('.');
  for (let first = 0; first < steps.length; first++) {
    const name = fold(steps.slice(first).join(''));
    const match = BOOK_NAME.exec(name) ?? SHORT_BOOK_NAME.exec(name);
    if (match) return { field: fieldOf(match[1], match[3]), level: Number(match[2] || match[4]) };
  }
  return undefined;
}

/** The numeric columns with a usual name for a trade's price or size. A level of the book is neither. */
export function tradeColumns(table: Table, meaning: 'price' | 'qty' | 'totalQty'): string[] {
  return named(table, meaning).filter((column) => table.isNumeric(column) && !bookLevel(column));
}

const BOOK_LETTERS: Readonly<Record<string, BookField>> = { b: 'bid', B: 'bid_qty', a: 'ask', A: 'ask_qty' };

/** The best level's columns. */
export function quoteColumns(table: Table): Map<BookField, string> {
  const numeric = table.columns.filter((column) => table.isNumeric(column));
  const levels = numeric.flatMap((column) => {
    const level = bookLevel(column);
    return level ? [{ column, ...level }] : [];
  });
  const best = new Map<BookField, string>();
  for (const { field, column } of levels.sort((a, b) => a.level - b.level))
    if (!best.has(field)) best.set(field, column);
  // Beside a price, `a` and `b` are ids, unless their sizes are there too.
  const letters = numeric.filter((column) => Object.hasOwn(BOOK_LETTERS, lastStep(column)));
  if (best.size > 0 || letters.length < (tradeColumns(table, 'price').length > 0 ? 4 : 2)) return best;
  return new Map(letters.map((column) => [BOOK_LETTERS[lastStep(column)], column]));
}
