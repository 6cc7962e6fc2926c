import { createTickDecoder, underOwnNames } from '@ticksieve/codec';
import {
  readTick,
  SieveError,
  TickBatch,
  validateTicks,
  Verdict,
  viewOf,
  type Tick,
} from '@ticksieve/engine';
import { RecordColumns } from '@ticksieve/runtime';
import type { Config } from '../config';
import { Refused } from './refusal';

export const MOST_BODY_BYTES = 16_384;

/** Reads a request's body as one tick under its own field names, with the decoder that JSON topics use. */
export async function readPostedTick(body: ArrayBuffer, { input, topics, engine }: Config): Promise<Tick> {
  const records = new RecordColumns(1);
  records.count = 1;
  records.bytes = new Uint8Array(body);
  records.view = viewOf(records.bytes);
  records.valueLength[0] = body.byteLength;
  records.keyLength[0] = records.timestampMs[0] = -1;

  // A decoder learns from the records that it has seen, and one caller must not affect the next.
  const { dedupKey, timeUnit, timeZone } = input;
  const fields = input.fields.total_qty === undefined ? undefined : { total_qty: 'total_qty' };
  const decoder = createTickDecoder({
    format: 'json',
    topic: topics.input,
    input: { dedupKey, timeUnit, timeZone, fields, extra: underOwnNames(engine.extra) },
  });
  const batch = new TickBatch(1, engine.extra);
  try {
    await decoder.decode(records, batch);
  } catch (error) {
    throw error instanceof SieveError ? new Refused(400, 'invalid', error.message) : error;
  }
  validateTicks(batch);
  if (batch.verdict[0] !== Verdict.Pending)
    throw new Refused(400, 'invalid', batch.details.get(0) ?? 'not a tick');
  // Ids are scoped by source, so a claim must land where the feed's own ticks do.
  const tick = readTick(batch, 0);
  return { ...tick, source: tick.source ?? input.constants.source };
}
