import { skippedUsOf, type SieveEvent } from '@ticksieve/engine';
import type { FileBatch } from '../files/read-ticks';
import { Column, type Example } from './contents';
import { formatExact, formatTime } from './figures';

const MOST_A_SYMBOL = 20;
const LEAST_A_COLUMN = 3;
const MOST_DETAIL_CHARS = 300;
/** Once for symbols' first examples and once for their later ones, so that a noisy symbol cannot crowd out the rest. */
const ROOM_CHARS = 1_500_000;

/** The first examples of each cause and alert, for each symbol, while there is room. Every cause and alert gets a few. */
export class Examples {
  readonly kept: Example[] = [];
  readonly #keptByColumn: Int32Array;
  /** For first examples, and for later ones. */
  readonly #room = Int32Array.of(ROOM_CHARS, ROOM_CHARS);

  constructor(columns: number) {
    this.#keptByColumn = new Int32Array(columns);
  }

  /** Copies are common and all alike, so one a symbol is enough. */
  wants(column: number, nth: number): boolean {
    if (this.#keptByColumn[column] < LEAST_A_COLUMN) return true;
    return nth <= (column === Column.Duplicate ? 1 : MOST_A_SYMBOL) && this.#room[Number(nth > 1)] > 0;
  }

  keep(example: Example): void {
    this.kept.push(example);
    this.#keptByColumn[example.column]++;
    this.#room[Number(example.nth > 1)] -= JSON.stringify(example).length;
  }
}

export function describeRow({ batch, origin }: FileBatch, row: number): string {
  const { file, line } = origin(row);
  const detail = batch.details.get(row) ?? 'a copy of an earlier tick';
  const cut = detail.length > MOST_DETAIL_CHARS ? '…' : '';
  return `line ${line} of ${file}: ${detail.slice(0, MOST_DETAIL_CHARS)}${cut}`;
}

export function describeEvent(event: SieveEvent): string {
  const time = formatTime(event.as_of_us);
  if ('alert' in event) return `${time}: the value was ${formatExact(event.value)}`;
  const source = event.source && ` from ${event.source}`;
  if (event.type !== 'gap')
    return `${time}: seq ${event.seq}${source} ${event.type === 'gap_filled' ? 'arrived' : 'began a new series'}`;
  const numbers = [...new Set([event.from_seq, event.to_seq])].join(' to ');
  const skippedUs = skippedUsOf(event);
  const when = skippedUs === undefined ? 'before its first tick' : formatTime(skippedUs);
  return `${when}: seq ${numbers}${source} went missing (reported at ${time})`;
}
