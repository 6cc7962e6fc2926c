import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT } from '../test-support/cli';
import { configJsonSchema } from './json-schema';

const PATH = join(ROOT, 'schemas/config.schema.json');

it('schemas/config.schema.json is current (`npm run schema` writes it)', () => {
  if (process.env.WRITE_SCHEMA) writeFileSync(PATH, JSON.stringify(configJsonSchema()));
  expect(JSON.parse(readFileSync(PATH, 'utf8'))).toEqual(configJsonSchema());
});
