const LAST_DATE_US = 8.64e18;

export function spell(timeUs: number): string {
  return timeUs >= 0 && timeUs <= LAST_DATE_US
    ? new Date(timeUs / 1000).toISOString()
    : `${timeUs} microseconds`;
}

export function futureDetail(timeUs: number, arrivalUs: number, maxFutureUs: number): string {
  return `event_time ${spell(timeUs)} is more than time.maxFuture (${maxFutureUs / 1e6}s) past its arrival at ${spell(arrivalUs)}`;
}

export function tooOldDetail(timeUs: number, floorUs: number, settledUs: number, horizonUs: number): string {
  const horizon = horizonUs === Infinity ? 'forever' : `${horizonUs / 1e6}s`;
  if (floorUs > settledUs - horizonUs) {
    return (
      `event_time ${spell(timeUs)} is too old to tell from a duplicate: its symbol's ids before ${spell(floorUs)} ` +
      `were dropped, when it retired (state.retire) or dedup.horizon was shorter than ${horizon}`
    );
  }
  return (
    `event_time ${spell(timeUs)} is too old to tell from a duplicate: four accepted ticks of its symbol ` +
    `are timed at or after ${spell(settledUs)}, and dedup.horizon is ${horizon}`
  );
}
