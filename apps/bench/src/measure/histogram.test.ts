import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Histogram } from './histogram';

it('gives each quantile at most 2.2% too high, and never too low', () => {
  const durations = fc.array(fc.double({ min: 1e-4, max: 1e6, noNaN: true }), {
    minLength: 1,
    maxLength: 300,
  });
  const property = fc.property(durations, fc.constantFrom(0.5, 0.99, 0.999), (values, share) => {
    const histogram = new Histogram();
    for (const ms of values) histogram.add(ms);
    const exact = values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
    expect(histogram.quantileMs(share) / exact).toBeGreaterThan(1 - 1e-12);
    expect(histogram.quantileMs(share) / exact).toBeLessThan(1.022);
  });
  fc.assert(property, { seed: 1 });
});
