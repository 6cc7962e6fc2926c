import type { OracleTick } from './model';

/** One symbol's running volumes: for each source, the trade that the next one is measured from. */
export class RunningTotals {
  readonly #last = new Map<string, { readonly timeUs: number; readonly total: number }>();

  /** What the tick's qty would be if it were accepted. Undefined unless it is a trade with a total. */
  qtyOf(tick: OracleTick): number | undefined {
    const total = totalOf(tick);
    if (total === undefined) return undefined;
    const last = this.#last.get(tick.source ?? '');
    if (last === undefined || tick.event_time_us < last.timeUs) return 0;
    return 2 * total < last.total ? total : Math.max(0, total - last.total);
  }

  /** A late trade replaces only one that is held, and so timed after the clock. */
  accept(tick: OracleTick, clockUs: number): void {
    const { source = '', event_time_us: timeUs } = tick;
    const total = totalOf(tick);
    if (total === undefined) return;
    const lastUs = this.#last.get(source)?.timeUs ?? timeUs;
    if (timeUs >= lastUs || lastUs > clockUs) this.#last.set(source, { timeUs, total });
  }
}

function totalOf({ kind = 'TRADE', total_qty }: OracleTick): number | undefined {
  return kind === 'TRADE' ? total_qty : undefined;
}
