# OKX v5: the trades and bbo-tbt channels. For swaps and futures, `sz` counts contracts.
# The reply to a ping is the bare word `pong`. It is not JSON, so it is rejected as invalid.
input:
  fields: { symbol: arg.instId, event_time_ms: data.*.ts }
inputs:
  # The reply to a subscription names the channel too. It has no `data`, so it is skipped.
  # One element can stand for several trades, so `tradeId` jumps and is no `seq`.
  - when: arg.channel == 'trades'
    fields: { event_id: data.*.tradeId, side: data.*.side, price: data.*.px, qty: data.*.sz }
  - when: arg.channel == 'bbo-tbt'
    fields:
      {
        event_id: data.*.seqId,
        bid: data.*.bids.0.0,
        bid_qty: data.*.bids.0.1,
        ask: data.*.asks.0.0,
        ask_qty: data.*.asks.0.1,
      }
    constants: { kind: QUOTE }
features:
  - { name: volume, fn: volume, last: 100 }
  - { name: vwap, fn: vwap, last: 100 }
  - { name: mid, fn: mid }
