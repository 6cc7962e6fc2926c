import { expect, test } from 'vitest';
import { sinceUs } from './local-time';

test.each([
  ['at the time itself', 'America/New_York', 9.5, '2023-11-06T14:30Z', '2023-11-06T14:30Z'],
  ['25 hours back', 'America/New_York', 9.5, '2023-11-05T14:29Z', '2023-11-04T13:30Z'],
  ['at the first of a repeated time', 'America/New_York', 1.5, '2023-11-05T06:29Z', '2023-11-05T05:30Z'],
  ['at the second', 'America/New_York', 1.5, '2023-11-05T06:30Z', '2023-11-05T06:30Z'],
  ['where the clocks jump over the time', 'America/New_York', 2.5, '2024-03-10T08:00Z', '2024-03-10T07:00Z'],
  ['under a fixed offset', '-05:30', 0, '2024-01-01T05:00Z', '2023-12-31T05:30Z'],
])('a day starts %s', (_, timeZone, hours, asOf, start) => {
  expect(sinceUs({ timeOfDayUs: hours * 3600e6, timeZone }, Date.parse(asOf) * 1000)).toBe(
    Date.parse(start) * 1000,
  );
});
