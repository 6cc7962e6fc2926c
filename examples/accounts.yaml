# Limits by account: a second app that reads the first one's clean topic.
# The clean topic keeps each record as its producer wrote it, here with `account` and `device` fields.
app: accounts
topics:
  input: ticks.clean
  clean: accounts.clean
  features: accounts.features
  events: accounts.events
  rejected: accounts.rejected
state: { dir: ./state-accounts }
input:
  format: json
  # The clean topic is keyed by instrument.
  repartition: true
  # Ids are unique only within an instrument, so the instrument becomes the source.
  fields: { symbol: account, source: symbol, party: device }
  # One account sees only some of an instrument's sequence numbers. The others are no gaps.
  constants: { seq: '' }
  skip: { kind: [QUOTE] }
# A copy or a bust may come at any time in the day.
dedup: { horizon: 1d }
features:
  - { name: notional_1m, fn: notional, window: 1m }
  - { name: trades_10m, fn: count, window: 10m }
  - { name: devices_1h, fn: distinct_parties, window: 1h }
alerts:
  - { name: turnover_limit, feature: notional_1m, above: 100000, clear: 80000 }
  - { name: many_devices, feature: devices_1h, above: 2 }
