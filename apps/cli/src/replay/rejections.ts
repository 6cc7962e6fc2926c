import { Verdict, VERDICT_NAMES } from '@ticksieve/engine';
import { KeptRecords } from '../files/kept-records';
import type { FileBatch } from '../files/read-ticks';
import type { Row } from './outputs';

/** Makes the rows of the rejected file. Show it the batches in order. */
export class Rejections {
  readonly #records = new KeptRecords();

  of({ batch, origin }: FileBatch): Row[] {
    const rows: Row[] = [];
    for (let row = 0; row < batch.count; row++) {
      if (batch.verdict[row] < Verdict.Invalid) continue;
      const reason = VERDICT_NAMES[batch.verdict[row]];
      rows.push({ reason, detail: batch.details.get(row) ?? '', ...this.#records.keep(origin(row)) });
    }
    return rows;
  }
}
