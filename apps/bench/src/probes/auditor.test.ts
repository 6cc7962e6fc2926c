import { DEFAULT_SETTINGS } from '@ticksieve/engine';
import { TickGenerator } from '@ticksieve/generator';
import { Oracle } from '@ticksieve/oracle';
import { describe, expect, it } from 'vitest';
import { auditPartition } from './auditor';

const encode = (value) => Buffer.from(JSON.stringify(value));
const decode = (value) => JSON.parse(value.toString());

function rightOutput() {
  const oracle = new Oracle(DEFAULT_SETTINGS);
  const output = { input: [], clean: [], features: [], events: [] };
  for (const tick of new TickGenerator({ ticks: 400, symbols: 3, ticksPerSecond: 100, gapShare: 0.05 })) {
    const { verdict, asOfUs, events } = oracle.push(tick);
    output.input.push(tick);
    output.events.push(...events);
    if (verdict !== 'accepted') continue;
    const features = Object.fromEntries(oracle.features(tick.symbol).map(({ name, value }) => [name, value]));
    output.clean.push(tick);
    output.features.push({ event_id: tick.event_id, as_of_us: asOfUs, cause: 'tick', ...features });
  }
  return output;
}

function audit(output) {
  const records = Object.fromEntries(
    Object.entries(output).map(([role, values]) => [role, values.map(encode)]),
  );
  return auditPartition(DEFAULT_SETTINGS, records, decode);
}

describe('the auditor', () => {
  it('passes right output, with idle refreshes in between', () => {
    const output = rightOutput();
    output.features.splice(7, 0, { cause: 'idle' });
    const figures = audit(output);
    expect(figures).toMatchObject({ verdictsJudged: 400, featuresRecomputed: output.clean.length });
    expect(figures.missingNumbersJudged).toBeGreaterThan(0);
  });

  it.each([
    ['a lost tick', (output) => output.clean.splice(50, 1), /not the next clean record/],
    ['a doubled tick', (output) => output.clean.push(output.clean.at(-1)), /extra records/],
    ['a lost features record', (output) => output.features.splice(50, 1), /next features record/],
    ['a doubled features record', (output) => output.features.push(output.features.at(-1)), /extra records/],
    ['a feature that is slightly off', (output) => (output.features[50].vwap_1m *= 1 + 1e-9), /vwap_1m/],
    ['an unreported gap', (output) => output.events.shift(), /no gap reports/],
    [
      'an invented gap',
      (output) => output.events.push({ ...output.events[0], from_seq: 1, to_seq: 1 }),
      /not missing/,
    ],
  ])('finds %s', (_, spoil, fault) => {
    const output = rightOutput();
    spoil(output);
    expect(() => audit(output)).toThrow(fault);
  });
});
