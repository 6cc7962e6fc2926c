# Binance USD-M futures: the aggTrade and bookTicker streams, on a combined connection.
input:
  fields: { symbol: data.s, event_time_ms: data.T }
inputs:
  - when: data.e == 'aggTrade'
    fields: { event_id: data.a, seq: data.a, price: data.p, qty: data.q, side: data.m }
    # `m` says that the buyer was the maker, so the seller was the aggressor.
    values: { side: { 'true': SELL, 'false': BUY } }
  # Here `a` is the ask. The spot market's bookTicker has no time: on a topic, map `event_time: $timestamp`.
  - when: data.e == 'bookTicker'
    fields: { event_id: data.u, bid: data.b, bid_qty: data.B, ask: data.a, ask_qty: data.A }
    constants: { kind: QUOTE }
features:
  - { name: volume, fn: volume, last: 100 }
  - { name: vwap, fn: vwap, last: 100 }
  - { name: mid, fn: mid }
