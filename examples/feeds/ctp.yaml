# CTP depth market data from the Shanghai Futures Exchange: two snapshots a second, with the day's running volume.
input:
  fields:
    symbol: InstrumentID
    # Friday night's session has Monday as its TradingDay, so the date is ActionDay.
    # Dalian puts the trading day there too: on a topic, map its `event_time: $timestamp`.
    event_time: [ActionDay, UpdateTime, UpdateMillisec]
    price: LastPrice
    total_qty: Volume
    # The largest double stands for no price, as on the empty side of a market at its limit.
    bid: { expr: 'BidVolume1 > 0 ? BidPrice1 : null' }
    ask: { expr: 'AskVolume1 > 0 ? AskPrice1 : null' }
    bid_qty: BidVolume1
    ask_qty: AskVolume1
  when: LastPrice < 1e300
  timeFormat: yyyyMMdd HH:mm:ss S
  timeZone: Asia/Shanghai
# A snapshot has no id, but a contract has only one at a time.
dedup: { key: [event_time] }
features:
  - { name: volume, fn: volume, last: 100 }
  - { name: vwap, fn: vwap, last: 100 }
  - { name: mid, fn: mid }
