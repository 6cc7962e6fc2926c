# A LOBSTER message file. It has no header, and only its name holds the symbol and the date.
# An order can trade several times, so `order_id` is no `event_id`.
input:
  columns: [event_time, type, order_id, qty, ticks, direction]
  # Executions of visible orders, of hidden orders and in auctions. The rest are orders and halts.
  when: type in [4, 5, 6]
  constants: { symbol: XYZ }
  fields:
    price: { expr: ticks / 10000 }
    # `direction` is the resting order's, and only that of a visible order can be trusted.
    side: { expr: "type != 4 ? 'UNKNOWN' : direction == 1 ? 'SELL' : 'BUY'" }
  date: file
  timeUnit: s
  timeZone: America/New_York
features:
  - { name: volume, fn: volume, last: 100 }
  - { name: vwap, fn: vwap, last: 100 }
