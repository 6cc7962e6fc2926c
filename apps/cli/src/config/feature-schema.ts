import { QUOTE_FUNCTIONS, TRADE_FUNCTIONS } from '@ticksieve/engine';
import { z } from 'zod';
import { choice, duration, integer, matching, number, text } from './scalars';

export const LONGEST_DURATION = '36500d';

const FUNCTIONS = [...TRADE_FUNCTIONS, ...QUOTE_FUNCTIONS, 'avg_spread', 'ratio', 'custom'] as const;
const PARAMETERS = ['window', 'last', 'of', 'to', 'scale', 'module'] as const;
type Parameter = (typeof PARAMETERS)[number];

/** Each inner list of `needs` is a choice, of which exactly one must be set. */
function parametersOf(fn: (typeof FUNCTIONS)[number]): { needs: Parameter[][]; allows?: Parameter } {
  if (fn === 'ratio') return { needs: [['of'], ['to']], allows: 'scale' };
  if (fn === 'custom') return { needs: [['module'], ['window', 'last']] };
  if (fn === 'avg_spread') return { needs: [['window']] };
  return { needs: QUOTE_FUNCTIONS.some((name) => name === fn) ? [] : [['window', 'last']] };
}

export const featureSchema = z
  .strictObject({
    name: matching(/^[A-Za-z_]\w{0,127}$/, 'letters, digits and _, with no digit first').describe(
      'The field in the features record.',
    ),
    fn: choice(FUNCTIONS),
    window: duration('1us', LONGEST_DURATION).optional().describe('A stretch of event time.'),
    last: integer(1, Number.MAX_SAFE_INTEGER).optional().describe('A number of trades.'),
    of: text.optional().describe('For ratio: the feature to divide.'),
    to: text.optional().describe('For ratio: the feature to divide by.'),
    scale: number.optional().describe('For ratio: a factor, 1 by default.'),
    module: text.optional().describe('For custom: a JavaScript module, relative to this file.'),
  })
  .superRefine((feature, context) => {
    const { needs, allows } = parametersOf(feature.fn);
    for (const options of needs) {
      const set = options.filter((key) => feature[key] !== undefined).length;
      if (set !== 1)
        context.addIssue(`needs ${options.join(' or ')} for ${feature.fn}${set > 1 ? ', not both' : ''}`);
    }
    for (const key of PARAMETERS) {
      if (feature[key] === undefined || key === allows || needs.flat().includes(key)) continue;
      context.addIssue({ code: 'custom', path: [key], message: `does not apply to ${feature.fn}` });
    }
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
