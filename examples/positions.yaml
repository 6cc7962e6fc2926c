# Each account's position since the open, against a limit on its net notional.
input:
  timeZone: America/New_York
  fields: { symbol: account, source: symbol }
features:
  - { name: acme_position, fn: net_volume, since: '09:30', where: "source == 'ACME'" }
  - { name: net_notional, fn: sum, of: "(side == 'BUY' ? qty : -qty) * price", since: '09:30' }
  - { name: limit_used, fn: expr, expr: 'abs(net_notional) / 100000' }
alerts:
  - { name: over_limit, feature: limit_used, above: 1, clear: 0.8 }
