import { openSieve, type Tick } from 'ticksieve';

const sieve = await openSieve({ features: [{ name: 'volume_1m', fn: 'volume', window: '1m' }] });
const tick: Tick = { symbol: 'IBM', event_id: 'a', event_time_us: 1_700_000_000_000_000, price: 10, qty: 1 };

// @ts-expect-error This compiles only if the types were lost.
export const wrong: Tick = { symbol: 1 };

console.log(JSON.stringify([sieve.push(tick).verdict, sieve.push(tick).verdict]));
