# A model's inputs at each trade, from nothing but what had arrived by then.
features:
  - { name: vwap_1m, fn: vwap, window: 1m }
  - { name: premium, fn: expr, expr: 'price - vwap_1m' }
  - { name: flow_1m, fn: net_volume, window: 1m }
  - { name: spread, fn: expr, expr: 'ask - bid' }
output: { carry: [kind, price] }
