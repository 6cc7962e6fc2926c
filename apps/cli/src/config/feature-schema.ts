import { QUOTE_FUNCTIONS, TRADE_FUNCTIONS, VALUE_FUNCTIONS } from '@ticksieve/engine';
import { z } from 'zod';
import { choice, duration, expression, integer, matching, number, text, timeOfDay } from './scalars';

export const LONGEST_DURATION = '36500d';

const FUNCTIONS = [
  ...TRADE_FUNCTIONS,
  ...VALUE_FUNCTIONS,
  'ewma',
  ...QUOTE_FUNCTIONS,
  'avg_spread',
  'ratio',
  'expr',
  'custom',
] as const;
const EXTENTS = ['window', 'last', 'since'] as const;
const PARAMETERS = [
  ...EXTENTS,
  'timeZone',
  'where',
  'of',
  'halfLife',
  'expr',
  'to',
  'scale',
  'module',
] as const;
type Parameter = (typeof PARAMETERS)[number];

interface Parameters {
  /** Each inner list is a choice, of which exactly one must be set. */
  readonly needs: readonly (readonly Parameter[])[];
  readonly allows?: readonly Parameter[];
}

function parametersOf(fn: (typeof FUNCTIONS)[number]): Parameters {
  const ofTrades = (...own: Parameter[]): Parameters => ({
    needs: [...own.map((key) => [key]), EXTENTS],
    allows: ['where', 'timeZone'],
  });
  if (fn === 'ratio') return { needs: [['of'], ['to']], allows: ['scale'] };
  if (fn === 'expr') return { needs: [['expr']] };
  if (fn === 'avg_spread') return { needs: [['window']] };
  if (fn === 'custom') return ofTrades('module');
  if (fn === 'ewma') return ofTrades('of', 'halfLife');
  if (VALUE_FUNCTIONS.some((name) => name === fn)) return ofTrades('of');
  return QUOTE_FUNCTIONS.some((name) => name === fn) ? { needs: [] } : ofTrades();
}

const where = expression.optional().describe('An expression. Only the trades for which it is true count.');

export const featureSchema = z
  .strictObject({
    name: matching(/^[A-Za-z_]\w{0,127}$/, 'letters, digits and _, with no digit first').describe(
      'The field in the features record.',
    ),
    fn: choice(FUNCTIONS),
    window: duration('1us', LONGEST_DURATION).optional().describe('A stretch of event time.'),
    last: integer(1, Number.MAX_SAFE_INTEGER).optional().describe('A number of trades.'),
    since: timeOfDay.optional().describe('A local time of day, from which the trades count.'),
    timeZone: text.optional().describe('For since. By default input.timeZone.'),
    where,
    of: text
      .optional()
      .describe('For sum, avg, min, max and ewma: an expression. For ratio: the feature to divide.'),
    halfLife: duration('1us', LONGEST_DURATION)
      .optional()
      .describe("For ewma: the age that halves a trade's weight."),
    expr: expression.optional().describe('For expr: an expression over other features and the tick.'),
    to: text.optional().describe('For ratio: the feature to divide by.'),
    scale: number.optional().describe('For ratio: a factor, 1 by default.'),
    module: text.optional().describe('For custom: a JavaScript module, relative to this file.'),
  })
  .superRefine((feature, context) => {
    const { needs, allows = [] } = parametersOf(feature.fn);
    for (const options of needs) {
      const set = options.filter((key) => feature[key] !== undefined);
      if (set.length === 0) context.addIssue(`needs ${options.join(' or ')} for ${feature.fn}`);
      if (set.length > 1) context.addIssue(`needs ${set[0]} or ${set[1]} for ${feature.fn}, not both`);
    }
    for (const key of PARAMETERS) {
      if (feature[key] === undefined || [...allows, ...needs.flat()].includes(key)) continue;
      context.addIssue({ code: 'custom', path: [key], message: `does not apply to ${feature.fn}` });
    }
    if (feature.timeZone !== undefined && feature.since === undefined && allows.includes('timeZone'))
      context.addIssue({ code: 'custom', path: ['timeZone'], message: 'applies only with since' });
  });

export const barSchema = z.strictObject({
  name: text.describe('The value of bar in its records.'),
  every: duration('1us', LONGEST_DURATION).describe('The length of a bar. Bars are aligned to the epoch.'),
  grace: duration('0s', LONGEST_DURATION)
    .prefault('1s')
    .describe('How long after its end a bar is first written.'),
  where,
});

export const alertSchema = z
  .strictObject({
    name: text,
    feature: text.describe('The feature to watch.'),
    above: number.optional(),
    below: number.optional(),
    clear: number.optional().describe('Where a raised alert clears. The threshold by default.'),
  })
  .refine(
    (alert) => (alert.above === undefined) !== (alert.below === undefined),
    'needs exactly one of above and below',
  );

export type FeatureEntry = z.output<typeof featureSchema>;
