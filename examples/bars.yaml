# One-minute candles, without odd lots.
features: []
bars: [{ name: m1, every: 1m, grace: 2s, where: 'qty >= 100' }]
