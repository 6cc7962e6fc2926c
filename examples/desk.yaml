# A first app whose clean topic keeps each tick's account and device, for accounts.yaml and firm.yaml to read.
app: desk
input:
  format: json
  extra: { account: { type: text }, device: { type: text } }
output: { format: json }
features: []
