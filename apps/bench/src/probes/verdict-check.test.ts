import { Results, TickBatch, Verdict } from '@ticksieve/engine';
import { TickGenerator } from '@ticksieve/generator';
import { expect, it } from 'vitest';
import { VerdictCheck } from './verdict-check';

it.each([{}, { duplicatesFrom: 'history' }, { newestFirst: true }, { ticksPerSecond: 333 }])(
  'counts exactly the verdicts that a set of ids disagrees with, for %o',
  (options) => {
    const generator = new TickGenerator({ ticks: 20_000, ticksPerSecond: 2000, ...options });
    const check = new VerdictCheck(generator);
    const batch = new TickBatch();
    const seen = new Set();
    let spoiled = 0;
    while (generator.fill(batch) > 0) {
      for (let row = 0; row < batch.count; row++) {
        const id = batch.getText(batch.eventId, row);
        const spoil = row % 500 === 0;
        batch.verdict[row] = seen.has(id) === spoil ? Verdict.Accepted : Verdict.Duplicate;
        spoiled += Number(spoil);
        seen.add(id);
      }
      check.judge(batch, new Results(0));
    }
    expect(check.wrong).toBe(spoiled);
  },
);
