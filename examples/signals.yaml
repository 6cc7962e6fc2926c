# Inputs for a short-term trading model: where the price is against its average, and who is pushing it.
app: signals
features:
  - { name: vwap_1m, fn: vwap, window: 1m }
  - { name: premium, fn: expr, expr: 'price / vwap_1m' }
  - { name: smooth_price, fn: ewma, of: price, halfLife: 10s, window: 5m }
  - { name: pressure_10s, fn: pressure, window: 10s }
  - { name: variance_1m, fn: realized_variance, window: 1m }
  - { name: imbalance, fn: book_imbalance }
alerts:
  - { name: heavy_selling, feature: pressure_10s, below: -0.9, clear: -0.5 }
