# Limits on a firm's own executions. risk-consumer.js and risk_consumer.py read the features, as JSON.
app: risk
topics: { latest: ticks.latest }
output: { format: json }
# A copy or a bust may come at any time in the day.
dedup: { horizon: 1d }
features:
  - { name: notional_1m, fn: notional, window: 1m }
  - { name: net_volume_1d, fn: net_volume, window: 1d }
  - { name: drawdown_5m, fn: custom, module: ./max-drawdown.js, window: 5m }
alerts:
  - { name: turnover_limit, feature: notional_1m, above: 100000, clear: 80000 }
  - { name: long_limit, feature: net_volume_1d, above: 1000 }
  - { name: short_limit, feature: net_volume_1d, below: -1000 }
  - { name: falling_price, feature: drawdown_5m, above: 2 }
