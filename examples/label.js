// Makes a training set: each trade's features, and the move to the first trade 10 seconds or more later.
//   node examples/label.js FEATURES.jsonl
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';

const AHEAD_US = 10_000_000;
const COLUMNS = ['event_id', 'premium', 'flow_1m', 'spread'];

/** By symbol, the trades that still wait for their label. */
const waiting = new Map();

console.log([...COLUMNS, 'move'].join());
for await (const line of createInterface({ input: createReadStream(process.argv[2]) })) {
  const trade = JSON.parse(line);
  if (trade.kind !== 'TRADE') continue;
  if (!waiting.has(trade.symbol)) waiting.set(trade.symbol, []);
  const rows = waiting.get(trade.symbol);

  // A late trade's windows reach up to as_of_us, so its label is counted from there.
  while (rows.length > 0 && rows[0].as_of_us + AHEAD_US <= trade.event_time_us) {
    const row = rows.shift();
    console.log([...COLUMNS.map((name) => row[name]), trade.price - row.price].join());
  }
  rows.push(trade);
}
