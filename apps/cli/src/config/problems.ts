import { nearest } from '@ticksieve/engine';
import type { z } from 'zod';
import type { SettingPath } from './document';

export interface Problem {
  readonly path: SettingPath;
  readonly text: string;
}

const SHAPES: Readonly<Record<string, string>> = {
  string: 'a single value',
  array: 'a list',
  object: 'a map of keys and values',
  record: 'a map of keys and values',
};

/** Words for the issues that the schema does not word itself. An unknown key's message carries the known ones. */
export function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys') return Object.keys((issue.inst as z.ZodObject).shape).join(' ');
  if (issue.code !== 'invalid_type') return undefined;
  return issue.input === undefined ? 'is missing' : `must be ${SHAPES[issue.expected] ?? issue.expected}`;
}

export function problemsOf(issues: readonly z.core.$ZodIssue[], parent: SettingPath = []): Problem[] {
  return issues.flatMap((issue): Problem[] => {
    const path = [...parent, ...issue.path];
    if (issue.code === 'invalid_union') {
      const sameShape = issue.errors.find(
        ([first]) => first.code !== 'invalid_type' || first.path.length > 0,
      );
      return problemsOf(sameShape ?? issue.errors[0], path);
    }
    if (issue.code !== 'unrecognized_keys') return [{ path, text: `${nameOf(path)} ${issue.message}` }];
    return issue.keys.map((key) => unknownKey(path, key, issue.message.split(' ')));
  });
}

function unknownKey(parent: SettingPath, key: string, known: readonly string[]): Problem {
  const path = [...parent, key];
  // `{ password:hunter2 }` is one key to YAML, and what follows the colon may be a secret.
  const [name, ...rest] = key.split(/[:=]/);
  if (rest.length > 0)
    return { path, text: `${nameOf([...parent, name])} needs a colon and a space before its value` };
  const head = key.split('.')[0];
  const advice =
    head !== key && known.includes(head)
      ? `Nest it, as in ${head}: { ${key.slice(head.length + 1)}: ... }`
      : `Did you mean ${nearest(key, known)}? The keys here are ${known.join(', ')}.`;
  return { path, text: `unknown key ${nameOf(path)}. ${advice}` };
}

function nameOf(path: SettingPath): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`));
  return steps.join('').slice(1) || 'the configuration';
}
