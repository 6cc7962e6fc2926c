# The Shenzhen Stock Exchange's tick-by-tick executions (message 300191), with prices as decimals.
input:
  # ExecType 4 is the cancellation of an order, with a price of 0. It undoes no trade.
  when: ExecType == 'F'
  fields:
    symbol: SecurityID
    source: ChannelNo
    # All symbols of a channel share this counter with their orders, so it is no `seq`.
    event_id: ApplSeqNum
    event_time: TransactTime
    price: LastPx
    qty: LastQty
    # The later order is the aggressor. The auctions at 09:25 and 15:00 have none.
    side:
      expr: >-
        TransactTime % 1e9 in [92500000, 150000000] ? 'UNKNOWN'
        : BidApplSeqNum > OfferApplSeqNum ? 'BUY' : 'SELL'
  timeFormat: yyyyMMddHHmmssSSS
  timeZone: Asia/Shanghai
features:
  - { name: volume, fn: volume, last: 100 }
  - { name: vwap, fn: vwap, last: 100 }
