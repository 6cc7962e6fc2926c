import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Clock } from './clock';

const STEP_US = 20e6;

test('listing four ticks gives the same answers as listing them all', () => {
  const times = fc.array(fc.integer({ min: 0, max: 14 }), { maxLength: 30, size: 'max' });
  const property = fc.property(times, fc.constantFrom(1, 3, 6, Infinity), (steps, horizon) => {
    const horizonUs = horizon * STEP_US;
    const clock = new Clock(horizonUs);
    const all: { timeUs: number; held: boolean }[] = [];
    for (const [at, step] of steps.entries()) {
      const timeUs = (step + (at >> 2)) * STEP_US;
      const beyond = all.filter((tick) => tick.timeUs > timeUs + horizonUs);
      expect(timeUs < clock.floorUs).toBe(beyond.length >= 4);
      if (beyond.length >= 4) continue;

      clock.accept(timeUs);
      all.push({ timeUs, held: false });
      const ahead = all.filter((tick) => all.slice(-4).every((last) => tick.timeUs > last.timeUs + 60e6));
      for (const tick of all) if (tick.timeUs <= timeUs) tick.held = false;
      for (const tick of [...beyond, ...(ahead.length <= 3 ? ahead : [])]) tick.held = true;
      expect(clock.timeUs).toBe(Math.max(...all.filter(({ held }) => !held).map((tick) => tick.timeUs)));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
