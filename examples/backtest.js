// Runs a toy strategy on the features that signals.yaml gives in production.
//   node examples/backtest.js CLEAN.jsonl
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { openSieve } from 'ticksieve';

const sieve = await openSieve(fileURLToPath(new URL('signals.yaml', import.meta.url)));
const entryPrices = new Map();
let profit = 0;

for await (const line of createInterface({ input: createReadStream(process.argv[2]) })) {
  const tick = JSON.parse(line);
  const result = sieve.push(tick);
  if (result.verdict !== 'accepted' || tick.kind !== 'TRADE') continue;

  // Buy one share when the price is 0.3% under its average, and sell when it has recovered.
  const { price } = tick;
  const { premium } = result.features;
  if (premium === null) continue;
  if (premium < 0.997 && !entryPrices.has(tick.symbol)) {
    entryPrices.set(tick.symbol, price);
    console.log(`buy ${tick.symbol} at ${price}`);
  } else if (premium >= 0.998 && entryPrices.has(tick.symbol)) {
    profit += price - entryPrices.get(tick.symbol);
    entryPrices.delete(tick.symbol);
    console.log(`sell ${tick.symbol} at ${price}`);
  }
}
console.log(`profit ${profit}`);
