import type { SieveEvent } from '@ticksieve/engine';
import { writeKeyed, type OutputEncoder } from '@ticksieve/runtime';
import { EVENT_SCHEMA } from '../formats/avro/schemas';
import { ValueWriter } from '../formats/avro/value-writer';
import type { TopicFormat } from '../input-settings';
import { requireRegistry, subjectOf, type Registry } from '../registry/registry';

/** For Avro, it first registers the schema. */
export async function createEventEncoder(
  format: TopicFormat,
  topic: string,
  registry: Registry | undefined,
): Promise<OutputEncoder['event']> {
  if (format === 'json')
    return (out, event) => writeKeyed(out, event.symbol, Buffer.from(JSON.stringify(event)));
  const writer = new ValueWriter(await requireRegistry(registry).register(subjectOf(topic), EVENT_SCHEMA));
  return (out, event) => writeKeyed(out, event.symbol, avroEvent(writer, event));
}

function avroEvent(writer: ValueWriter, event: SieveEvent): Uint8Array {
  const gap = event.type === 'gap' ? event : undefined;
  const alert = 'alert' in event ? event : undefined;
  return writer
    .begin()
    .text(event.type)
    .text(event.symbol)
    .long(event.as_of_us)
    .optionalText('source' in event ? event.source : undefined)
    .optionalLong(gap?.from_seq)
    .optionalLong(gap?.to_seq)
    .optionalLong('seq' in event ? event.seq : undefined)
    .optionalText(alert?.alert)
    .optionalDouble(alert?.value)
    .optionalText(alert?.cause)
    .end();
}
