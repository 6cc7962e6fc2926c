import { viewOf } from '@ticksieve/engine';
import fc from 'fast-check';
import { DateTime } from 'luxon';
import { expect, test } from 'vitest';
import { TimeFormat } from './time-format';
import { Written } from './written-time';

const OPTIONS = { locale: 'en-US', zone: 'utc', setZone: true };

function read(format: TimeFormat, text: string) {
  const bytes = Buffer.from(`7${text}7`);
  const timesUs = new Float64Array(1);
  const written = format.read(viewOf(bytes), 1, bytes.length - 1, timesUs, 0);
  return written === Written.Unreadable ? NaN : timesUs[0];
}

/** Times within a few days, of which some have one digit changed, so that they meet shapes that are known already. */
const samples = fc.array(
  fc.record({
    ms: fc.integer({ min: 0, max: 2 * 86_400_000 }).map((ms) => Date.UTC(2023, 10, 4, 12) + ms),
    changes: fc.array(fc.tuple(fc.nat(40), fc.constantFrom(...'0123456789x')), { maxLength: 6 }),
  }),
  { minLength: 10 },
);

test.each([
  'yyyyMMddHHmmssSSS',
  'yyyyMMdd HH:mm:ss S',
  "yyyy-MM-dd'T'HH:mm:ss.SSSZZ",
  'M/d/yy h:mm:ss a',
  'd.M.yyyy H:m:s',
  'EEE, dd MMM yyyy HH:mm:ss ZZZ',
  'yyyy-ooo HH:mm:ss z',
  'HH:mm yyyy年M月d日',
])('%s is read as Luxon reads it', (pattern) => {
  const format = new TimeFormat(pattern, undefined);
  const parser = DateTime.buildFormatParser(pattern, OPTIONS);
  fc.assert(
    fc.property(samples, (times) => {
      for (const { ms, changes } of times) {
        const text = DateTime.fromMillis(ms, { ...OPTIONS, zone: 'America/New_York' }).toFormat(pattern);
        const changed = changes.map(([at, digit]) =>
          text.replace(/\d/g, (old, i) => (i === at ? digit : old)),
        );
        for (const value of [text, ...changed])
          expect(read(format, value), value).toBe(
            DateTime.fromFormatParser(value, parser, OPTIONS).toMillis() * 1000,
          );
      }
    }),
    { numRuns: 20 },
  );
});

test.each([0, 2, 3, 6, 9])(
  'a packed time with %i digits of a second is read without its leading zeros',
  (places) => {
    const format = new TimeFormat(`yyyyMMdd HHmmss${'S'.repeat(places)}`, undefined);
    fc.assert(
      fc.property(fc.nat(86_399), fc.nat(999_999_999), (second, nanos) => {
        const time = DateTime.utc(2023, 11, 14).plus({ second });
        const fraction = String(nanos).padStart(9, '0').slice(0, places);
        const expected = time.toMillis() * 1000 + Number(fraction.padEnd(6, '0').slice(0, 6));
        const digits = time.toFormat('HHmmss') + fraction;
        for (const value of [digits, BigInt(digits)])
          expect(read(format, `20231114 ${value}`)).toBe(expected);
      }),
      { numRuns: 300 },
    );
  },
);
