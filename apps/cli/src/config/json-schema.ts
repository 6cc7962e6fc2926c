import { z } from 'zod';
import { configSchema } from './schema';

/** What `schemas/config.schema.json` holds. Editors read YAML with types, so each scalar gets its typed forms. */
export function configJsonSchema(): object {
  const schema = z.toJSONSchema(configSchema.meta({ title: 'ticksieve configuration' }), {
    target: 'draft-7',
    io: 'input',
    override: ({ jsonSchema }) => {
      const { forms } = jsonSchema;
      if (!Array.isArray(forms)) return;
      delete jsonSchema.forms;
      delete jsonSchema.type;
      jsonSchema.anyOf = forms;
    },
  });
  return JSON.parse(JSON.stringify(schema), (key, value: unknown) =>
    key === 'default' && typeof value === 'string' && /^(\d+|true|false)$/.test(value)
      ? JSON.parse(value)
      : value,
  );
}
