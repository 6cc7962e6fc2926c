# Inputs for a short-term trading model: where the price is against its average, and who is pushing it.
app: signals
features:
  - { name: last_price, fn: close, last: 1 }
  - { name: vwap_1m, fn: vwap, window: 1m }
  - { name: premium, fn: ratio, of: last_price, to: vwap_1m }
  - { name: pressure_10s, fn: pressure, window: 10s }
  - { name: pressure_100, fn: pressure, last: 100 }
  - { name: variance_1m, fn: realized_variance, window: 1m }
  - { name: imbalance, fn: book_imbalance }
  - { name: microprice, fn: weighted_mid }
alerts:
  - { name: heavy_selling, feature: pressure_10s, below: -0.9, clear: -0.5 }
