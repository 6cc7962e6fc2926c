# Bybit v5: the publicTrade and orderbook.1 topics.
inputs:
  # Every message of trades has the type `snapshot`, though they are new. Several trades can share a `seq`.
  - when: col('data.*.i') != null
    fields:
      {
        symbol: data.*.s,
        event_id: data.*.i,
        event_time_ms: data.*.T,
        side: data.*.S,
        price: data.*.p,
        qty: data.*.v,
      }
  # List your own symbols. Deeper books send changes, whose first level need not be the best.
  - when: topic in ['orderbook.1.BTCUSDT', 'orderbook.1.ETHUSDT']
    # An unchanged book is sent again with a new `ts`, so the time is the matching engine's `cts`.
    fields:
      {
        symbol: data.s,
        event_id: data.u,
        event_time_ms: cts,
        bid: data.b.0.0,
        bid_qty: data.b.0.1,
        ask: data.a.0.0,
        ask_qty: data.a.0.1,
      }
    constants: { kind: QUOTE }
features:
  - { name: volume, fn: volume, last: 100 }
  - { name: vwap, fn: vwap, last: 100 }
  - { name: mid, fn: mid }
