# Watches a market for bursts of volume, a book that thins out, and lost messages.
app: monitoring
sequence: { grace: 2s }
features:
  - { name: volume_10s, fn: volume, window: 10s }
  - { name: volume_1m, fn: volume, window: 1m }
  # 1 at a steady pace. Null for a symbol's first minute, so a new listing raises nothing.
  - { name: pace, fn: ratio, of: volume_10s, to: volume_1m, scale: 6 }
  - { name: spread, fn: spread }
  - { name: usual_spread, fn: avg_spread, window: 1m }
  - { name: spread_factor, fn: ratio, of: spread, to: usual_spread }
alerts:
  - { name: volume_spike, feature: pace, above: 4, clear: 2 }
  - { name: wide_spread, feature: spread_factor, above: 2, clear: 1.5 }
