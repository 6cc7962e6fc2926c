import type { Bar } from '@ticksieve/engine';
import { writeKeyed, type OutputEncoder } from '@ticksieve/runtime';
import { BAR_SCHEMA } from '../formats/avro/schemas';
import { ValueWriter } from '../formats/avro/value-writer';
import type { TopicFormat } from '../input-settings';
import { requireRegistry, subjectOf, type Registry } from '../registry/registry';

/** For Avro, it first registers the schema. */
export async function createBarEncoder(
  format: TopicFormat,
  topic: string,
  registry: Registry | undefined,
): Promise<OutputEncoder['bar']> {
  if (format === 'json') return (out, bar) => writeKeyed(out, bar.symbol, Buffer.from(JSON.stringify(bar)));
  const writer = new ValueWriter(await requireRegistry(registry).register(subjectOf(topic), BAR_SCHEMA));
  return (out, bar) => writeKeyed(out, bar.symbol, avroBar(writer, bar));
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
