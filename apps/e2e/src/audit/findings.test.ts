import { expect, test } from 'vitest';
import { Findings } from './findings';

test.each([
  ['abb', {}],
  ['ab', { lost: 1 }],
  ['abbb', { doubled: 1 }],
  ['aab', { lost: 1, doubled: 1 }],
  ['abx', { lost: 1, differing: 1 }],
  ['bab', { differing: 1 }],
])('holding %s to abb finds %o', (actual, flaws) => {
  const findings = new Findings();
  findings.compare('letters', [...'abb'], [...actual]);
  expect(findings.flaws).toEqual({ lost: 0, doubled: 0, differing: 0, ...flaws });
});
