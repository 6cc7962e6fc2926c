# A firm-wide total: a second app that reads the first one's clean topic, and gives every trade the same symbol.
app: firm
topics:
  input: ticks.clean
  clean: firm.clean
  features: firm.features
  events: firm.events
  rejected: firm.rejected
state: { dir: ./state-firm }
input:
  format: json
  repartition: true
  # Ids are unique only within an instrument, so the instrument becomes the source.
  fields: { source: symbol }
  # The first app reports gaps.
  constants: { symbol: FIRM, seq: '' }
  skip: { kind: [QUOTE] }
# A copy or a bust may come at any time in the day.
dedup: { horizon: 1d }
features:
  - { name: notional_1d, fn: notional, window: 1d }
alerts:
  - { name: firm_limit, feature: notional_1d, above: 200000 }
