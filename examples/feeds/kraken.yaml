# Kraken spot, WebSocket v2: the trade and ticker channels.
input:
  fields: { symbol: data.*.symbol, event_time: data.*.timestamp }
inputs:
  # The snapshot after a reconnection repeats recent trades, and their ids show them to be copies.
  - when: channel == 'trade'
    fields:
      {
        event_id: data.*.trade_id,
        seq: data.*.trade_id,
        side: data.*.side,
        price: data.*.price,
        qty: data.*.qty,
      }
  - when: channel == 'ticker'
    fields: { bid: data.*.bid, bid_qty: data.*.bid_qty, ask: data.*.ask, ask_qty: data.*.ask_qty }
    constants: { kind: QUOTE }
features:
  - { name: volume, fn: volume, last: 100 }
  - { name: vwap, fn: vwap, last: 100 }
  - { name: mid, fn: mid }
