import { readTick, VERDICT_NAMES } from '@ticksieve/engine';
import { describe, expect, it, vi } from 'vitest';
import { parseConfig } from '../config';
import { readTicks } from '../files/read-ticks';
import { workspace } from '../test-support/cli';
import { init } from './init';

vi.spyOn(process.stderr, 'write').mockReturnValue(true);

const T = 1_699_954_200_120;
const US = T * 1000;
const lines = (...records: unknown[]) => records.map((record) => JSON.stringify(record)).join('\n');

/** Drafts a mapping, accepts each proposal in it, and reads the sample with it. */
async function drafted(content: string | Buffer, name = 'sample', encoding?: string) {
  const { path, read } = workspace({ [name]: content });
  await init(path(name), { out: path('c.yaml'), encoding });
  const text = read('c.yaml');
  const open = [...text.matchAll(/(\w+): !TODO/g)].map(([, key]) => key);
  if (open.length > 0) await expect(parseConfig(text)).rejects.toThrow(/still marked !TODO/);
  const ticks = async () => {
    const config = await parseConfig(text.replaceAll('!TODO ', '').replace('YYYY-MM-DD', '2023-11-14'));
    const all = [];
    for await (const { batch } of readTicks([path(name)], config)) {
      for (let row = 0; row < batch.count; row++) {
        if (batch.verdict[row] === 0) all.push(readTick(batch, row));
        else if (VERDICT_NAMES[batch.verdict[row]] !== 'skipped') all.push(batch.details.get(row));
      }
    }
    return all;
  };
  return { text, open, ticks };
}

async function expectDraft(content: string, open: string[], ticks: object[], name?: string) {
  const draft = await drafted(content, name);
  expect(draft.open, draft.text).toEqual(open);
  expect(await draft.ticks(), draft.text).toMatchObject(ticks);
}

describe('vendors', () => {
  it("reads MetaTrader's rows with a last price of 0 as quotes", () =>
    expectDraft(
      `symbol,time_msc,bid,ask,last,volume\nA,${T},1.1,1.2,0.0,0\nA,${T + 1},1.1,1.3,0.0,0`,
      [],
      [
        { kind: 'QUOTE', ask: 1.2 },
        { kind: 'QUOTE', ask: 1.3 },
      ],
    ));

  it('proposes to merge quotes that have one side each', async () => {
    const { text, open } = await drafted(`symbol,ts,bid,ask\nA,${T},1.1,1.2\nA,${T},,1.3\nA,${T},1.2,`);
    expect(open).toEqual(['merge']);
    expect((await parseConfig(text.replaceAll('!TODO ', ''))).engine.quotes?.merge).toBe('sides');
  });

  it("asks about Alpaca's sale conditions, and scopes its ids by exchange", () =>
    expectDraft(
      lines(...['D', 'V'].map((x) => [{ T: 't', i: 7, S: 'A', x, p: 1.5, s: 2, t: T, c: ['@', 'M'] }])),
      ['when'],
      [
        { source: 'D', event_id: '7' },
        { source: 'V', event_id: '7' },
      ],
    ));

  it('asks about a column of sale conditions', () =>
    expectDraft(`symbol,ts,price,qty,Sale Condition\nA,${T},1.5,1,@ Q`, ['when'], [{ price: 1.5 }]));

  it("takes Tushare's type for the side", () =>
    expectDraft(
      `code,ts,price,volume,type\nA,${T},1.5,2,买盘\nA,${T},1.5,1,卖盘\nA,${T},1.5,1,中性盘`,
      [],
      [{ side: 'BUY' }, { side: 'SELL' }, { side: 'UNKNOWN' }],
    ));
});

describe('lists', () => {
  const trades = [
    { id: 1, ts: T, price: 1.5, size: 2 },
    { id: 2, ts: T, price: 2.5, size: 3 },
  ];
  const both = [
    { symbol: 'A', event_id: '1', price: 1.5, qty: 2, event_time_us: US },
    { symbol: 'A', event_id: '2', price: 2.5, qty: 3, event_time_us: US },
  ];
  const stale = { id: 9, ts: T - 5, price: 9.5, size: 9 };

  it.each([
    ['alone', { symbol: 'A', data: trades }],
    [
      'beside a schema',
      { schema: { fields: [{ type: 'double', field: 'price' }] }, payload: { symbol: 'A', trades } },
    ],
    ['beside a snapshot', { symbol: 'A', snapshot: stale, data: trades }],
    ['beside a list of snapshots', { symbol: 'A', snapshot: [stale], data: trades }],
    ['in a list of one', { events: [{ symbol: 'A', trades }] }],
    ['that is the record', trades.map((trade) => ({ ...trade, symbol: 'A' }))],
  ])('walks a list %s', (_, record) => expectDraft(lines(record, record), [], [...both, ...both]));

  it('walks a list that has only ever one element', async () => {
    expect((await drafted(lines({ symbol: 'A', data: [trades[0]] }))).text).toContain('price: data.*.price');
  });

  it.each([
    { symbol: 'A', first: trades, second: trades },
    { symbol: 'A', events: [{ trades }, { trades }] },
  ])('asks where one * cannot reach every tick', async (record) => {
    expect((await drafted(lines(record))).open).toEqual(['when']);
  });

  it('finds the time and the side in an array record, and asks about the rest', () =>
    expectDraft(
      lines({ event: 'heartbeat' }, [7, [['10.5', '1.5', '1699954200.12', 's']], 'trade', 'XBT/USD']),
      ['symbol', 'price', 'qty'],
      [{ symbol: 'XBT/USD', price: 10.5, qty: 1.5, side: 'SELL', event_time_us: US }],
    ));
});

describe('types of row', () => {
  it('gives each type of message its own input', () =>
    expectDraft(
      lines(
        { e: 'bookTicker', s: 'A', T, b: '9.9', a: '10.1' },
        { e: 'pong' },
        { e: 'aggTrade', s: 'A', E: T + 9, T, a: 77, p: '10.1', q: '2', m: true },
      ),
      [],
      [
        { kind: 'QUOTE', bid: 9.9, ask: 10.1 },
        { kind: 'TRADE', event_id: '77', side: 'SELL', event_time_us: US },
      ],
    ));

  it('does not tie a type to the symbols in the sample', async () => {
    const trade = { topic: 'publicTrade.AB', data: [{ s: 'AB', T, p: 1.5, v: 1 }] };
    expect((await drafted(lines({ op: 'ping' }, trade))).text).toMatch(/when: "col\('data.\*.p'\) != null"/);
  });

  it('leaves out orders that have the columns of a trade', () => {
    const row = { symbol: 'A', time: T, price: 1.5, size: 1 };
    return expectDraft(
      lines({ type: 'received', ...row }, { type: 'match', ...row, size: 2 }),
      [],
      [{ qty: 2 }],
    );
  });

  it('notices cancelled orders that start far into a file', async () => {
    const trades = `A,${T},1.5,1,\n`.repeat(15_000);
    const draft = await drafted(`SecurityID,TradeTime,TradePrice,TradeQty,ExecType\n${trades}B,${T},0,7,4\n`);
    expect(draft.text).toContain(`when: "ExecType != '4'"`);
  });

  it.each([
    ['a price of 0', 'flag', 'x', 'y', 0],
    ['an unknown type', 'type', 'T', 'D', 1.5],
  ])('asks about rows with %s', (_, column, trade, other, price) =>
    expectDraft(
      `symbol,ts,price,qty,${column}\nA,${T},1.5,1,${trade}\nA,${T},${price},7,${other}`,
      ['when'],
      [{ qty: 1 }],
    ),
  );

  it('does not hide a trade that lacks its price', async () => {
    expect((await drafted(`symbol,ts,price,qty\nA,${T},1.5,1\nA,${T},,2`)).text).not.toContain('when');
  });
});

describe('sides and sizes', () => {
  const header = 'symbol,ts,price,qty';

  it.each([
    ['is_buyer_maker', 'True', [], 'SELL'],
    ['isBuyerMaker', 'false', [], 'BUY'],
    ['maker_side', 'buy', [], 'SELL'],
    ['side,maker_order_id', 'buy,x', ['side'], 'SELL'],
    ['side,taker_side,maker_order_id', 'sell,buy,x', [], 'BUY'],
    ['side', '2', ['side'], 'SELL'],
  ])('finds the aggressor in %s', (columns, cells, open, side) =>
    expectDraft(`${header},${columns}\nA,${T},1.5,1,${cells}`, open, [{ side }]),
  );

  it('takes the side from a signed amount', () =>
    expectDraft(
      `symbol,mts,price,amount\nA,${T},1.5,2\nA,${T},1.5,-3`,
      [],
      [
        { side: 'BUY', qty: 2 },
        { side: 'SELL', qty: 3 },
      ],
    ));

  it.each([
    ['volume', [100, 104, 104, 110, 3], /total_qty: !TODO volume/],
    ['TotalVolumeTrade', [100, 104], /total_qty: TotalVolumeTrade/],
    ['size', [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], /total_qty: !TODO size/],
    ['volume', [100, 300, 200, 100, 150, 120], / qty: volume/],
  ])('tells a running total in %s from sizes', async (column, values, line) => {
    const rows = values.map((value) => `A,${T},1.5,${value}\nB,${T},1.5,${value * 9}`);
    expect((await drafted(`symbol,ts,price,${column}\n${rows.join('\n')}`)).text).toMatch(line);
  });

  it.each([
    [505_000, 50.5],
    [4_500_250_000_000, 4500.25],
  ])('asks whether a price of %i is scaled', (written, price) =>
    expectDraft(`${header}\nA,${T},${written},1`, ['price'], [{ price }]),
  );
});

describe('quotes', () => {
  const QUOTE = [{ kind: 'QUOTE', bid: 1.5, bid_qty: 2, ask: 3.5, ask_qty: 4 }];

  it.each([
    'bids[0].price,bids[0].amount,asks[0].price,asks[0].amount',
    'Bid_Price,Bid_Size,Offer_Price,Offer_Size',
    'bid,bidsiz,ofr,ofrsiz',
    'bid_price,bid_amount,ask_price,ask_amount',
    'bid_px_00,bid_sz_00,ask_px_00,ask_sz_00',
    'BidPrice1,BidVolume1,AskPrice1,AskVolume1',
  ])('reads %s', async (columns) => {
    const draft = await drafted(`symbol,ts,bid_px_02,${columns}\nA,${T},0.5,1.5,2,3.5,4`);
    expect([draft.open, await draft.ticks()]).toMatchObject([[], QUOTE]);
  });

  it.each([
    {
      bids: [
        [1.5, 2],
        [1, 9],
      ],
      asks: [
        [3.5, 4],
        [4, 9],
      ],
    },
    { bids: [{ price: 1.5, size: 2 }], asks: [{ price: 3.5, size: 4 }] },
  ])('takes the best level of a book', (book) =>
    expectDraft(lines({ symbol: 'A', ts: T, ...book }), [], QUOTE),
  );

  it('asks about changes to a book', async () => {
    const change = { e: 'depthUpdate', s: 'A', E: T, b: [['1.5', '0']], a: [['3.5', '4']] };
    expect((await drafted(lines(change))).open).toEqual(['when']);
  });

  it('asks for a missing ask', async () => {
    expect((await drafted(`symbol,ts,bid,other\nA,${T},1.5,2.5`)).open).toEqual(['ask']);
  });
});

describe('times', () => {
  it.each([
    ['time', '20231114093000120', ['timeZone']],
    ['MDDate,MDTime', '20231114,93000120', ['timeFormat', 'timeZone']],
    ['time', '93000120', ['timeFormat', 'date', 'timeZone']],
    ['time', '093000120000000', ['timeFormat', 'date', 'timeZone']],
    ['time', '34200120', ['timeUnit', 'date', 'timeZone']],
    ['time', '09:30:00.120', ['date', 'timeZone']],
    ['DateTime', '45244.3958347222', ['event_time_ms']],
    ['Date,Time', '2023-11-14,09:30:00.120', ['timeZone']],
    ['Date,Time', '14/11/2023,09:30:00.120', ['timeZone']],
    ['ActionDay,UpdateTime,UpdateMillisec', '20231114,09:30:00,120', ['timeZone']],
    ['timestamp,microtimestamp', `1699954200,${US}`, []],
    ['create_time,create_time_ms', `1699954200,${T}.000`, []],
    ['time,stamp', `2023-11-14T09:30:00Z,${T}`, []],
    ['time,nanos', '1699954200,120000000', []],
    ['local_timestamp,sip_timestamp', `${US + 7},${US}000`, []],
  ])('reads %s like %s', (columns, cells, open) =>
    expectDraft(`symbol,price,qty,${columns}\nA,1.5,1,${cells}`, open, [{ event_time_us: US }]),
  );

  it("takes the date from the file's name", () =>
    expectDraft(
      'symbol,price,qty,time\nA,1.5,1,34200.12',
      ['timeUnit', 'timeZone'],
      [{ event_time_us: US }],
      '20231114.csv',
    ));

  it('asks about a date that can be read both ways', async () => {
    expect((await drafted('symbol,price,qty,time\nA,1.5,1,01/02/2023 09:30')).open).toContain('timeFormat');
  });
});

describe('names', () => {
  it.each(['instId,tradeId,px,sz', 'currency_pair,trdMatchID,Trade_Price,Trade_Volume'])(
    'knows %s',
    (columns) =>
      expectDraft(`ts,${columns}\n${T},A,x,1.5,2`, [], [{ symbol: 'A', event_id: 'x', price: 1.5, qty: 2 }]),
  );

  it('does not take a column that repeats for an id', async () => {
    expect((await drafted(`symbol,id\n${'A,5\n'.repeat(10)}`)).text).not.toMatch(/ event_id:/);
  });

  it('asks about an id that different trades share', async () => {
    expect((await drafted(`symbol,ts,id,price,qty\nA,${T},5,1.5,1\nA,${T},5,2.5,1`)).open).toEqual([
      'event_id',
    ]);
  });

  it('does not read a counter that symbols share as seq', () =>
    expectDraft(
      `symbol,ts,id,seq,price,qty\nA,${T},1,5,1.5,1\nA,${T},2,9,2.5,1`,
      [],
      [{ seq: undefined }, { seq: undefined }],
    ));

  it('asks for the columns of a file with no header, and keeps its first row', () =>
    expectDraft(
      `7,1.5,2.0,3.0,${T},True,True`,
      ['columns', 'symbol'],
      [{ event_id: '7', qty: 2, side: 'SELL' }],
    ));

  it("keeps the file's text from becoming settings or expressions", () => {
    const block = "') || ${HOME}\\\n#\u2028app: x";
    const record = (amount: number) => ({ symbol: 'A\nworkers: 9', ts: T, [block]: { price: 1.5, amount } });
    return expectDraft(lines(record(2), record(-3)), [], [{ qty: 2 }, { qty: 3, side: 'SELL' }]);
  });

  it('needs to be told an encoding', async () => {
    const content = Buffer.from(`\xca\xb1\xbc\xe4,symbol,price,qty\n${T},A,1.5,1`, 'latin1');
    await expect(drafted(content)).rejects.toThrow(/--encoding/);
    expect(await (await drafted(content, 'a.csv', 'gbk')).ticks()).toMatchObject([{ event_time_us: US }]);
  });
});
