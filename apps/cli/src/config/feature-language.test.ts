import { expect, it } from 'vitest';
import { parseConfig } from './index';

const parse = (source: string, environment = {}) => parseConfig(source, 'c.yaml', environment);
/** The entries start on line 4. */
const withFeatures = (...entries: string[]) =>
  `input: { extra: { venue: { type: text } } }\nfeatures:\n${['name: vwap_1m, fn: vwap, window: 1m', ...entries].map((entry) => `  - { ${entry} }\n`).join('')}`;
const chain = Array.from(
  { length: 33 },
  (_, at) => `name: f${at}, fn: expr, expr: ${at ? `f${at - 1}` : 'qty'}`,
);

it.each([
  [
    withFeatures(`name: a, fn: count, last: 5, where: "qty > 1 && venu == 'D'"`),
    /^c.yaml:4: features\[1\].where has a mistake at character 12.*>>> venu.*Did you mean "venue"/,
  ],
  [withFeatures(`name: a, fn: count, last: 5, where: "side == 'buy'"`), /^c.yaml:4:.*Did you mean "BUY"/],
  [withFeatures('name: a, fn: sum, last: 5, of: "qty *"'), /^c.yaml:4: features\[1\].of has a mistake/],
  [withFeatures('name: a, fn: avg, last: 5, of: price - vwap_1m'), /^c.yaml:4:.*"vwap_1m" is a feature/],
  [withFeatures('name: a, fn: expr, expr: price / vwap_1n'), /^c.yaml:4:.*Did you mean "vwap_1m"/],
  [withFeatures('name: price, fn: expr, expr: price'), /^c.yaml:4:.*refers to itself/],
  [
    withFeatures('name: a, fn: expr, expr: b', 'name: b, fn: ratio, of: a, to: vwap_1m'),
    /^c.yaml:4:.*a -> b -> a/,
  ],
  [withFeatures(...chain), /"f32" is nested more than 32 deep/],
  [withFeatures(...chain.toReversed()), /"f32" is nested more than 32 deep/],
  [withFeatures('name: a, fn: expr, expr: qty, window: 1m'), /window does not apply to expr/],
  [withFeatures('name: a, fn: mid, where: qty > 1'), /where does not apply to mid/],
  [withFeatures('name: a, fn: ewma, of: price, last: 5'), /needs halfLife/],
  [withFeatures('name: a, fn: vwap, since: 09:30'), /^c.yaml:4:.*needs a time zone/],
  [withFeatures('name: a, fn: vwap, since: 09:30, timeZone: New York'), /^c.yaml:4:.*not a time zone/],
  [withFeatures('name: a, fn: vwap, since: 24:30, timeZone: UTC'), /must be a time of day/],
  [withFeatures('name: a, fn: vwap, last: 5, timeZone: UTC'), /applies only with since/],
  [
    `${withFeatures('name: a, fn: vwap, since: 09:30, timeZone: UTC')}dedup: { horizon: 1d }`,
    /^c.yaml:4:.*25h/,
  ],
  ['\nbars: [{ name: a, every: 1m, where: qtty > 1 }]', /^c.yaml:2: bars\[0\].where.*Did you mean "qty"/],
  ['bars: [{ name: a, every: 1m }, { name: a, every: 1s }]', /Two bars are named "a"/],
  [
    `bars: [${Array.from({ length: 65 }, (_, at) => `{ name: b${at}, every: 1m }`).join()}]`,
    /the limit is 64/,
  ],
  ['\noutput: { carry: [prise] }', /^c.yaml:2:.*Did you mean "price"/],
  ['output: { carry: [qty, qty] }', /"qty" twice/],
  ['output: { carry: [symbol] }', /every features record has already/],
  ['output: { carry: [qty] }\nfeatures: []', /no features record/],
  [`${withFeatures('name: venue, fn: mid')}output: { carry: venue }`, /^c.yaml:5:.*also a feature/],
])('refuses a mistake, and says where it is: %#', async (source, message) => {
  await expect(parse(source)).rejects.toMatchObject({
    remedy: 'usage',
    message: expect.stringMatching(message),
  });
});

it('blames the overrides for a mistake in them', async () => {
  const environment = { TICKSIEVE_OVERRIDES: 'features: [{ name: a, fn: expr, expr: prize }]' };
  await expect(parse(withFeatures(), environment)).rejects.toThrow(/^TICKSIEVE_OVERRIDES:1:/);
});

it("reads since without quotes, in the input's zone, and with a horizon for the longest day", async () => {
  const { engine } = await parse(
    'input: { timeZone: Asia/Tokyo }\nfeatures:\n- name: a\n  fn: vwap\n  since: 9:30',
  );
  expect(engine.features).toEqual([
    { name: 'a', fn: 'vwap', since: { timeOfDayUs: 9.5 * 3.6e9, timeZone: 'Asia/Tokyo' } },
  ]);
  expect(engine.horizonUs).toBe(25 * 3.6e9);
});

it('leaves what is unused out of the settings, which the state stores', async () => {
  const { engine } = await parse('bars: []\nquotes: { merge: latest }\noutput: { carry: [price] }');
  expect(engine).toStrictEqual((await parse('')).engine);
});
