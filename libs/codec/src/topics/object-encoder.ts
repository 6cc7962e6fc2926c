import type { Bar, SieveEvent } from '@ticksieve/engine';
import { writeKeyed, type RecordWriter } from '@ticksieve/runtime';
import { BAR_SCHEMA, EVENT_SCHEMA } from '../formats/avro/schemas';
import { ValueWriter } from '../formats/avro/value-writer';
import type { TopicFormat } from '../input-settings';
import { requireRegistry, subjectOf, type Registry } from '../registry/registry';

/** A schema, and the function that writes an object's fields in its order. */
interface AvroForm<T> {
  readonly schema: string;
  write(writer: ValueWriter, value: T): Uint8Array;
}

export const BARS: AvroForm<Bar> = { schema: BAR_SCHEMA, write: avroBar };
export const EVENTS: AvroForm<SieveEvent> = { schema: EVENT_SCHEMA, write: avroEvent };

/** Writes each object as a record under its symbol. For Avro, it first registers the schema. */
export async function createObjectEncoder<T extends { readonly symbol: string }>(
  { schema, write }: AvroForm<T>,
  format: TopicFormat,
  topic: string,
  registry: Registry | undefined,
): Promise<(out: RecordWriter, value: T) => void> {
  if (format === 'json')
    return (out, value) => writeKeyed(out, value.symbol, Buffer.from(JSON.stringify(value)));
  const writer = new ValueWriter(await requireRegistry(registry).register(subjectOf(topic), schema));
  return (out, value) => writeKeyed(out, value.symbol, write(writer, value));
}

function avroBar(writer: ValueWriter, bar: Bar): Uint8Array {
  return writer
    .begin()
    .text(bar.symbol)
    .text(bar.bar)
    .long(bar.start_us)
    .long(bar.end_us)
    .optionalDouble(bar.open)
    .optionalDouble(bar.high)
    .optionalDouble(bar.low)
    .optionalDouble(bar.close)
    .double(bar.volume)
    .double(bar.notional)
    .optionalDouble(bar.vwap)
    .long(bar.count)
    .long(bar.revision)
    .end();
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
