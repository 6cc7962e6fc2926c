import type { SingleBar } from 'cli-progress';
import { formatCount } from '../printable';

/** A bar on standard error, when that is a terminal. */
export class Progress {
  readonly #bar: SingleBar | undefined;

  private constructor(bar?: SingleBar) {
    this.#bar = bar;
  }

  /** With no total it only counts rows. */
  static async start(totalBytes: number | undefined): Promise<Progress> {
    if (!process.stderr.isTTY) return new Progress();
    const { default: library } = await import('cli-progress');
    const format = totalBytes ? '{bar} {percentage}%  {rows} rows  {eta_formatted} left' : '{rows} rows';
    const bar = new library.SingleBar(
      { format, barsize: 24, clearOnComplete: true, linewrap: true, etaBuffer: 500, gracefulExit: false },
      library.Presets.shades_classic,
    );
    bar.start(totalBytes || Infinity, 0, { rows: '0' });
    return new Progress(bar);
  }

  update(bytesRead: number, rows: number): void {
    this.#bar?.update(bytesRead, { rows: formatCount(rows) });
  }

  stop(): void {
    this.#bar?.stop();
  }
}
