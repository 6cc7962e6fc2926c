# Gaps on a counter that all symbols of a channel share: a second app beside the first, on the same input.
# The feed has the channel in `source` and its counter in `event_id`.
app: channels
topics:
  input: ticks
  clean: channels.clean
  features: channels.features
  events: channels.events
  rejected: channels.rejected
state: { dir: ./state-channels }
input:
  format: json
  repartition: true
  fields: { symbol: source, seq: event_id }
features: []
