import { viewOf, type Bar } from '@ticksieve/engine';
import { writeKeyed, writeVarint, writeVarlong, type OutputEncoder } from '@ticksieve/runtime';
import { writeFrame, writeOptionalDoubles } from '../formats/avro/avro-output';
import { BAR_SCHEMA } from '../formats/avro/schemas';
import type { TopicFormat } from '../input-settings';
import { requireRegistry, subjectOf, type Registry } from '../registry/registry';

/** The frame, every number at its longest, and the lengths of the two texts. */
const FIXED_BYTES = 128;
/** UTF-8 takes at most this many bytes for one UTF-16 unit. */
const MOST_BYTES_A_UNIT = 3;

/** For Avro, it first registers the schema. */
export async function createBarEncoder(
  format: TopicFormat,
  topic: string,
  registry: Registry | undefined,
): Promise<OutputEncoder['bar']> {
  const encode =
    format === 'json'
      ? (bar: Bar): Uint8Array => Buffer.from(JSON.stringify(bar))
      : avroBars(await requireRegistry(registry).register(subjectOf(topic), BAR_SCHEMA));
  return (out, bar) => writeKeyed(out, bar.symbol, encode(bar));
}

/**
 * Writes records of `BAR_SCHEMA`. Each late tick can write a bar, so the buffer is reused, and a value is valid until
 * the next.
 */
function avroBars(schemaId: number): (bar: Bar) => Uint8Array {
  const numbers = new Float64Array(9);
  let bytes = Buffer.alloc(0);
  let view = viewOf(bytes);
  const writeText = (start: number, text: string): number => {
    const at = writeVarint(view, start, Buffer.byteLength(text));
    return at + bytes.write(text, at);
  };
  return (bar) => {
    const mostBytes = FIXED_BYTES + MOST_BYTES_A_UNIT * (bar.symbol.length + bar.bar.length);
    if (bytes.length < mostBytes) view = viewOf((bytes = Buffer.alloc(mostBytes)));
    const prices = [bar.open, bar.high, bar.low, bar.close, bar.vwap];
    numbers.set([bar.start_us, bar.end_us, bar.count, bar.revision]);
    for (let index = 0; index < prices.length; index++) numbers[4 + index] = prices[index] ?? NaN;
    let at = writeText(writeText(writeFrame(view, 0, schemaId), bar.symbol), bar.bar);
    at = writeVarlong(view, writeVarlong(view, at, numbers, 0), numbers, 1);
    at = writeOptionalDoubles(view, at, numbers, 4, 4);
    at = bytes.writeDoubleLE(bar.notional, bytes.writeDoubleLE(bar.volume, at));
    at = writeOptionalDoubles(view, at, numbers, 8, 1);
    return bytes.subarray(0, writeVarlong(view, writeVarlong(view, at, numbers, 2), numbers, 3));
  };
}
