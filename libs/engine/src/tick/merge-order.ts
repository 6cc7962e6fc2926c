import { Verdict, type TickBatch } from './batch';

// Files and partitions are merged alike: the input whose next row is due first goes first, and each keeps its order.
// That is the order of the highest time so far in each input, and needs no memory of it.

/** One of the files or partitions of a merge. */
export interface MergeInput {
  /** Decides between equal times. */
  readonly rank: number;
  /** When the input's next row is due. */
  readonly dueUs: number;
}

/** A validated row's time. One with no usable time gets -Infinity, as does one from the future, so they go at once. */
export function mergeTimeUs(batch: TickBatch, row: number, nowUs: number, maxFutureUs: number): number {
  const timely = batch.timeUs[row] <= Math.min(nowUs, batch.arrivalUs[row]) + maxFutureUs;
  return timely && batch.verdict[row] !== Verdict.Invalid ? batch.timeUs[row] : -Infinity;
}

/** A row that is more than `leadUs` ahead of a later one goes at once, or it would hold back the rest of its input. */
export function dueBefore(timeUs: number, laterUs: number, leadUs: number): number {
  return laterUs > -Infinity && timeUs - laterUs > leadUs ? -Infinity : timeUs;
}

/** The inputs that have a row in hand. */
export class MergeQueue<Input extends MergeInput> {
  /** The input that is due first is at the end. */
  readonly #inputs: Input[] = [];

  pop(): Input | undefined {
    return this.#inputs.pop();
  }

  push(input: Input): void {
    const inputs = this.#inputs;
    let at = inputs.length;
    for (; at > 0 && isBefore(inputs[at - 1], input); at--) inputs[at] = inputs[at - 1];
    inputs[at] = input;
  }

  /** Takes out the inputs that fit, and returns them. */
  extract(fits: (input: Input) => boolean): Input[] {
    const found = this.#inputs.filter(fits);
    for (const input of found) this.#inputs.splice(this.#inputs.indexOf(input), 1);
    return found;
  }
}

function isBefore(a: MergeInput, b: MergeInput): boolean {
  return a.dueUs < b.dueUs || (a.dueUs === b.dueUs && a.rank < b.rank);
}
