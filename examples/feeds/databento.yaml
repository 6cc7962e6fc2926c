# Databento's mbp-1 schema as CSV, with map_symbols, and without pretty_px and pretty_ts.
# Several trades can share a `sequence`, so rows have no id and none is taken for a copy.
input:
  fields:
    event_time_ns: ts_event
    # Prices are in billionths, and the largest 64-bit integer stands for no price.
    bid: { expr: 'bid_px_00 < 9e18 ? bid_px_00 / 1e9 : null' }
    ask: { expr: 'ask_px_00 < 9e18 ? ask_px_00 / 1e9 : null' }
    bid_qty: bid_sz_00
    ask_qty: ask_sz_00
    # Any other action changes the book, and its `price` and `size` are those of an order.
    kind: { expr: "action == 'T' ? 'TRADE' : 'QUOTE'" }
    price: { expr: "action == 'T' ? price / 1e9 : null" }
    qty: { expr: "action == 'T' ? size : null" }
  values: { side: { B: BUY, A: SELL, N: UNKNOWN } }
features:
  - { name: volume, fn: volume, last: 100 }
  - { name: vwap, fn: vwap, last: 100 }
  - { name: mid, fn: mid }
