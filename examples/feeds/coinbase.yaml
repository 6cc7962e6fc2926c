# Coinbase Exchange: the matches and ticker channels.
input:
  fields: { symbol: product_id, event_time: time }
inputs:
  # Each new connection repeats the latest trade as `last_match`, and its id shows it to be a copy.
  - when: type in ['match', 'last_match']
    fields: { event_id: trade_id, seq: trade_id, qty: size }
    # `side` is the maker's, so the aggressor is on the other one.
    values: { side: { buy: SELL, sell: BUY } }
  # A ticker repeats a match, so only its quote is taken.
  - when: type == 'ticker'
    fields:
      { event_id: sequence, bid: best_bid, bid_qty: best_bid_size, ask: best_ask, ask_qty: best_ask_size }
    constants: { kind: QUOTE }
features:
  - { name: volume, fn: volume, last: 100 }
  - { name: vwap, fn: vwap, last: 100 }
  - { name: mid, fn: mid }
