import { KIND_NAMES, SIDE_NAMES, type Tick } from '@ticksieve/engine';
import { inspect } from 'node:util';

const TEXTS = ['symbol', 'event_id', 'source', 'party', 'dedup_key'] as const;
const NUMBERS = [
  'event_time_us',
  'seq',
  'price',
  'qty',
  'bid',
  'bid_qty',
  'ask',
  'ask_qty',
  'arrival_time_us',
] as const;

/** Names a field that JavaScript let through with the wrong type. Null counts as absent. */
export function typeFault(tick: Tick): string | undefined {
  if (typeof tick !== 'object' || tick === null) return `a tick must be an object: ${show(tick)}`;
  if ((tick.symbol ?? '') === '') return 'symbol is missing';
  for (const field of TEXTS) {
    if (typeof (tick[field] ?? '') !== 'string') return `${field} is not a string: ${show(tick[field])}`;
  }
  for (const field of NUMBERS) {
    if (!Number.isFinite(tick[field] ?? 0)) return `${field} is not a finite number: ${show(tick[field])}`;
  }
  return choiceFault('kind', tick.kind, KIND_NAMES) ?? choiceFault('side', tick.side, SIDE_NAMES);
}

function choiceFault(field: string, value: string | undefined, names: readonly string[]): string | undefined {
  return names.includes(value ?? names[0])
    ? undefined
    : `${field} is not one of ${names.join(', ')}: ${show(value)}`;
}

function show(value: unknown): string {
  return inspect(value, { depth: 0, maxStringLength: 80, maxArrayLength: 3, breakLength: Infinity });
}
