import { decodeText, SieveError, VERDICT_NAMES, type TickBatch } from '@ticksieve/engine';
import { ignore } from '../flow/signal';
import { HeaderFinder } from '../headers';
import { CLAIM_HEADER, type ClaimVerdict } from './inspection';
import type { Host } from '../ports/host';
import type { RecordColumns } from '../ports/records';

const MAX_CLAIMS = 10_000;

/** Publishers that wait for a record's verdict. With none waiting, a batch costs nothing here. */
export class Claims {
  readonly #host: Host;
  readonly #finder = new HeaderFinder(CLAIM_HEADER);
  readonly #waiting = new Map<string, (verdict?: ClaimVerdict) => void>();

  constructor(host: Host) {
    this.#host = host;
  }

  expect(claim: string, timeoutMs: number): Promise<ClaimVerdict | undefined> {
    if (this.#waiting.size >= MAX_CLAIMS) {
      throw new SieveError(
        'retry',
        'too_many_claims',
        `${MAX_CLAIMS} ticks await their verdicts already. Try again.`,
      );
    }
    return new Promise((resolve) => {
      const answer = (verdict?: ClaimVerdict): void => {
        cancel();
        this.#waiting.delete(claim);
        resolve(verdict);
      };
      const cancel = this.#host.after(timeoutMs, answer);
      this.#waiting.set(claim, answer);
    });
  }

  /** If the commit fails, a claim waits on for the record to be judged again. */
  settle(records: RecordColumns, batch: TickBatch, partition: number, committed: Promise<void>): void {
    if (this.#waiting.size === 0) return;
    const finder = this.#finder;
    for (let row = 0; row < records.count; row++) {
      if (!finder.find(records, row)) continue;
      const answer = this.#waiting.get(decodeText(records.bytes, finder.valueAt, finder.valueLength));
      if (!answer) continue;
      const verdict = VERDICT_NAMES[batch.verdict[row]];
      const outcome = { verdict, detail: batch.details.get(row), partition, offset: records.offset[row] };
      committed.then(() => answer(outcome), ignore);
    }
  }

  close(): void {
    for (const answer of [...this.#waiting.values()]) answer();
  }
}
