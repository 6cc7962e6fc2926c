import { SieveError, type CarriedField, type ExtraField } from '@ticksieve/engine';
import barSchema from '../../../../../schemas/bar.avsc';
import eventSchema from '../../../../../schemas/event.avsc';
import rejectedSchema from '../../../../../schemas/rejected.avsc';
import ownTickSchema from '../../../../../schemas/tick.avsc';

const TICK_SCHEMA: string = JSON.stringify(ownTickSchema);
export const BAR_SCHEMA: string = JSON.stringify(barSchema);
export const EVENT_SCHEMA: string = JSON.stringify(eventSchema);
export const REJECTED_SCHEMA: string = JSON.stringify(rejectedSchema);

/** Every extra field is optional, so the schema is compatible both ways with one that has other extra fields, or none. */
export function tickSchema(extra: readonly ExtraField[] = []): string {
  const schema = JSON.parse(TICK_SCHEMA) as { fields: object[] };
  for (const { name, type } of extra)
    schema.fields.push({ name, type: ['null', type === 'text' ? 'string' : 'double'], default: null });
  return JSON.stringify(schema);
}

const AVRO_NAME = /^[A-Za-z_]\w*$/;

const CARRIED_TYPES = { text: 'string', word: 'string', number: 'double', integer: 'long' };

/** Every feature and carried field is optional, so any two lists of them give schemas that are compatible both ways. */
export function featuresSchema(names: readonly string[], carry: readonly CarriedField[] = []): string {
  const unfit = names.find((name) => !AVRO_NAME.test(name));
  if (unfit !== undefined) {
    const message = `The feature ${JSON.stringify(unfit)} cannot be an Avro field. Name it with letters, digits and _.`;
    throw new SieveError('usage', 'feature_name', message);
  }
  const time = { type: 'long', logicalType: 'timestamp-micros' };
  return JSON.stringify({
    type: 'record',
    name: 'Features',
    namespace: 'ticksieve',
    doc: "A symbol's features. Format version 1.",
    fields: [
      { name: 'symbol', type: 'string' },
      { name: 'event_id', type: ['null', 'string'], default: null },
      { name: 'event_time_us', type: time },
      { name: 'as_of_us', type: time },
      { name: 'cause', type: { type: 'enum', name: 'Cause', symbols: ['tick', 'idle'] } },
      ...names.map((name) => ({ name, type: ['null', 'double'], default: null })),
      ...carry.map(({ name, type }) => ({ name, type: ['null', CARRIED_TYPES[type]], default: null })),
    ],
  });
}
