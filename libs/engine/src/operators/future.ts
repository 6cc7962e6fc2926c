import type { Results } from '../results';
import { Verdict, type TickBatch } from '../tick/batch';
import { futureDetail } from './details';

/** Rejects the ticks that are timed too far past their arrival, which is `nowUs` at the latest. */
export function rejectFuture(batch: TickBatch, results: Results, nowUs: number, maxFutureUs: number): void {
  const { count, timeUs, arrivalUs } = batch;
  for (let row = 0; row < count; row++) {
    const byRecord = timeUs[row] > arrivalUs[row] + maxFutureUs;
    if (!(byRecord || timeUs[row] > nowUs + maxFutureUs) || batch.verdict[row] !== Verdict.Pending) continue;
    batch.reject(
      row,
      Verdict.Future,
      futureDetail(timeUs[row], Math.min(nowUs, arrivalUs[row]), maxFutureUs),
    );
    results.usedWallClock ||= !byRecord;
  }
}
