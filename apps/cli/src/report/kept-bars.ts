import type { Bar } from '@ticksieve/engine';

export const MOST_BARS = 100_000;

/**
 * The latest revision of each bar, by series. A series is one configured bar of one symbol.
 * Past `MOST_BARS`, the longest series lose their ends, so that every symbol keeps its first bars.
 */
export class KeptBars {
  /** By series, and then by start. */
  readonly #series = new Map<number, Map<number, Bar>>();
  #count = 0;
  #mostASeries = MOST_BARS;

  add(series: number, bar: Bar): void {
    const kept = this.#series.get(series) ?? new Map<number, Bar>();
    if (kept.has(bar.start_us)) kept.set(bar.start_us, bar);
    else if (kept.size < this.#mostASeries) {
      this.#series.set(series, kept.set(bar.start_us, bar));
      this.#count++;
      while (this.#count > MOST_BARS) this.#shorten();
    }
  }

  /** In order of time. */
  of(series: number): Bar[] {
    return [...(this.#series.get(series)?.values() ?? [])].sort(
      (one, other) => one.start_us - other.start_us,
    );
  }

  #shorten(): void {
    this.#mostASeries = Math.floor(0.9 * this.#mostASeries);
    for (const [series, kept] of this.#series) {
      if (kept.size <= this.#mostASeries) continue;
      this.#count -= kept.size - this.#mostASeries;
      for (const { start_us } of this.of(series).slice(this.#mostASeries)) kept.delete(start_us);
      if (kept.size === 0) this.#series.delete(series);
    }
  }
}
