import { describeKey } from '../dedup/keys';
import { KIND_NAMES, type TickBatch } from '../tick/batch';

const LAST_DATE_US = 8.64e18;

function spell(timeUs: number): string {
  return timeUs <= LAST_DATE_US ? new Date(timeUs / 1000).toISOString() : `${timeUs} microseconds`;
}

export function futureDetail(timeUs: number, arrivalUs: number, maxFutureUs: number): string {
  return `event_time ${spell(timeUs)} is more than time.maxFuture (${maxFutureUs / 1e6}s) past its arrival at ${spell(arrivalUs)}`;
}

export function tooOldDetail(
  timeUs: number,
  floorUs: number,
  clockUs: number,
  clockKey: readonly number[],
  horizonUs: number,
): string {
  const lengthened =
    floorUs > clockUs - horizonUs ? `, and was shorter when ids before ${spell(floorUs)} were dropped` : '';
  const horizon = horizonUs === Infinity ? 'forever' : `${horizonUs / 1e6}s`;
  return (
    `event_time ${spell(timeUs)} is too old to tell from a duplicate: the tick with ${describeKey(clockKey)} ` +
    `set the symbol's clock to ${spell(clockUs)}, and dedup.horizon is ${horizon}${lengthened}`
  );
}

export function conflictDetail(batch: TickBatch, row: number, key: readonly number[]): string {
  return `a ${KIND_NAMES[batch.kind[row]]} with ${describeKey(key)} was accepted with another time, side, price, qty or quote`;
}
