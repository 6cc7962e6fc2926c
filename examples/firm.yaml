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
features:
  - { name: day_notional, fn: notional, since: '00:00', timeZone: UTC }
alerts:
  - { name: firm_limit, feature: day_notional, above: 200000 }
