# What each fill cost against the mid of its own moment, and the day's totals.
input:
  timeZone: America/New_York
  extra: { venue: { type: text } }
features:
  - { name: slippage, fn: expr, expr: "(side == 'BUY' ? 1 : -1) * (price - (bid + ask) / 2)" }
  - { name: effective_spread, fn: avg, of: '2 * abs(price - (bid + ask) / 2)', window: 5m }
  - {
      name: day_cost,
      fn: sum,
      of: "(side == 'BUY' ? qty : -qty) * (price - (bid + ask) / 2)",
      since: '09:30',
    }
  - { name: outside_quote, fn: volume, since: '09:30', where: 'price > ask || price < bid' }
output: { carry: [venue, price] }
