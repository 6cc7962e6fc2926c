// Every YAML scalar arrives as the text that was typed. These types say what a setting makes of it.
// Their `meta` describes the same value as an editor's YAML parser sees it, for the JSON Schema.
import { Expression, ExpressionError } from '@ticksieve/engine';
import { z } from 'zod';
import { DURATION, parseDuration, parseSize, SIZE } from './quantities';

const VARIABLE = { type: 'string', pattern: '\\$\\{.+\\}' };
const NUMBER = /^[-+]?(\d+(_\d{3})*(\.\d*)?|\.\d+)([eE][-+]?\d+)?$/;
const BOOLEANS: Readonly<Record<string, boolean>> = {
  true: true,
  yes: true,
  on: true,
  false: false,
  no: false,
  off: false,
};
const LEAST_MEMORY_BYTES = 2 ** 20;

export type Scalar<T> = z.ZodType<T, string>;

/** `read` returns undefined for text that is not `expected`. */
function scalar<T>(expected: string, forms: object[], read: (text: string) => T | undefined): Scalar<T> {
  return z
    .string({ error: (issue) => (issue.input === undefined ? undefined : `must be ${expected}`) })
    .meta({ forms: [...forms, VARIABLE] })
    .transform((typed, context) => {
      const value = read(typed.trim());
      if (value !== undefined) return value;
      context.addIssue({ code: 'custom', message: `must be ${expected}, not ${JSON.stringify(typed)}` });
      return z.NEVER;
    });
}

export const anyText = z.string().meta({ forms: [{ type: ['string', 'number', 'boolean'] }] });
export const text = anyText.min(1, 'must not be empty');

/** An expression stays text, since the state stores the settings. */
export const expression = anyText.superRefine((source, context) => {
  try {
    new Expression(source);
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    context.addIssue({ code: 'custom', message: error.message });
  }
});

export function matching(pattern: RegExp, expected: string): Scalar<string> {
  return scalar(expected, [{ type: 'string', pattern: pattern.source }], (typed) =>
    pattern.test(typed) ? typed : undefined,
  );
}

/** One of these names, in any letter case. */
export function choice<const T extends string>(names: readonly T[]): Scalar<T> {
  return scalar(`one of ${names.join(', ')}`, [{ enum: names }], (typed) =>
    names.find((name) => name.toLowerCase() === typed.toLowerCase()),
  );
}

export const flag = scalar('true or false', [{ type: 'boolean' }], (typed) =>
  Object.hasOwn(BOOLEANS, typed.toLowerCase()) ? BOOLEANS[typed.toLowerCase()] : undefined,
);

function readNumber(typed: string): number | undefined {
  const value = NUMBER.test(typed) ? Number(typed.replaceAll('_', '')) : NaN;
  return Number.isFinite(value) ? value : undefined;
}

export const number = scalar('a number such as 2.5', [{ type: 'number' }], readNumber);

export function integer(minimum: number, maximum: number): Scalar<number> {
  return scalar(
    `a whole number from ${minimum} to ${maximum}`,
    [{ type: 'integer', minimum, maximum }],
    (typed) => {
      // A whole number may have no decimal point, since 1.000 means a thousand in some countries.
      const value = /\.\d+$/.test(typed) ? NaN : (readNumber(typed) ?? NaN);
      return Number.isInteger(value) && value >= minimum && value <= maximum ? value : undefined;
    },
  );
}

/** A duration, read as microseconds. `endless` is a word that stands for Infinity. */
export function duration(least: string, most: string, endless?: string): Scalar<number> {
  return scalar(
    `a duration from ${least} to ${most}, with a unit (us, ms, s, m, h or d)${endless ? `, or ${endless}` : ''}`,
    [{ type: 'string', pattern: DURATION.source }, ...(endless ? [{ const: endless }] : [])],
    (typed) => {
      if (typed.toLowerCase() === endless) return Infinity;
      const us = typed === '0' ? 0 : parseDuration(typed);
      return us >= parseDuration(least) && us <= parseDuration(most) ? us : undefined;
    },
  );
}

const TIME_OF_DAY = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d{1,6})?))?$/;

/** A time of day as a clock shows it, read as microseconds. */
export const timeOfDay = scalar(
  'a time of day from 00:00 to 23:59:59, such as 09:30',
  [{ type: 'string', pattern: TIME_OF_DAY.source }],
  (typed) => {
    const [whole, hours, minutes, seconds = 0] = TIME_OF_DAY.exec(typed) ?? [];
    if (whole === undefined) return undefined;
    return Math.round((Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * 1e6);
  },
);

/** An amount of memory, read as bytes. */
export const memory = scalar(
  'a size of at least 1MB, such as 256MB or 2GB',
  [{ type: 'string', pattern: SIZE.source }],
  (typed) => (parseSize(typed) >= LEAST_MEMORY_BYTES ? parseSize(typed) : undefined),
);

/** A list, which may be written as its one item. */
export function oneOrMore<T>(item: z.ZodType<T, string>): z.ZodType<T[], string | string[]> {
  return z
    .union([item, z.array(item).min(1, 'must not be empty')])
    .transform((value) => (Array.isArray(value) ? value : [value]));
}

/** The value itself, or the file that holds it. No message ever quotes it. */
export const secret = z.union([text, z.strictObject({ file: text })]);
export type SecretSource = z.output<typeof secret>;
