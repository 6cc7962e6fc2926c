import {
  compile,
  extraValue,
  NUMBER_FIELDS,
  TEXT_FIELDS,
  WORD_FIELDS,
  type ExtraField,
  type Tick,
} from '@ticksieve/engine';
import { inspect } from 'node:util';

/** Compiled, because a loop over field names is several times slower. */
const isWellTyped: (tick: Tick) => boolean = compile(
  {},
  `return (tick) => ${[
    ...TEXT_FIELDS.map(({ name }) => `typeof (tick.${name} ?? '') === 'string'`),
    ...NUMBER_FIELDS.map(({ name }) => `Number.isFinite(tick.${name} ?? 0)`),
    ...WORD_FIELDS.map(
      ({ name, words }) =>
        `(tick.${name} == null || ${words.map((word) => `tick.${name} === '${word}'`).join(' || ')})`,
    ),
  ].join(' && ')};`,
);

/** Names a field that JavaScript let through with the wrong type. Null counts as absent. */
export function typeFault(tick: Tick, extra: readonly ExtraField[]): string | undefined {
  if (typeof tick !== 'object' || tick === null) return `a tick must be an object: ${show(tick)}`;
  if ((tick.symbol ?? '') === '') return 'symbol is missing';
  if (!isWellTyped(tick)) return fieldFault(tick);
  return extra.length > 0 ? extraFault(tick, extra) : undefined;
}

function fieldFault(tick: Tick): string | undefined {
  for (const { name } of TEXT_FIELDS) {
    if (typeof (tick[name] ?? '') !== 'string') return `${name} is not a string: ${show(tick[name])}`;
  }
  for (const { name } of NUMBER_FIELDS) {
    if (!Number.isFinite(tick[name] ?? 0)) return `${name} is not a finite number: ${show(tick[name])}`;
  }
  for (const { name, words } of WORD_FIELDS) {
    if (!words.includes(tick[name] ?? words[0]))
      return `${name} is not one of ${words.join(', ')}: ${show(tick[name])}`;
  }
  return undefined;
}

function extraFault(tick: Tick, extra: readonly ExtraField[]): string | undefined {
  for (const { name, type } of extra) {
    const value = extraValue(tick, name);
    if (type === 'text' ? typeof (value ?? '') !== 'string' : !Number.isFinite(value ?? 0))
      return `${name} is not ${type === 'text' ? 'a string' : 'a finite number'}: ${show(value)}`;
  }
  return undefined;
}

function show(value: unknown): string {
  return inspect(value, { depth: 0, maxStringLength: 80, maxArrayLength: 3, breakLength: Infinity });
}
