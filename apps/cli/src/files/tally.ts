import { SieveError, Verdict, VERDICT_NAMES } from '@ticksieve/engine';
import { countVerdicts, type VerdictCounts } from '@ticksieve/runtime';
import { formatCount, printable } from '../printable';
import type { FileBatch } from './read-ticks';

const EXAMPLES_A_REASON = 5;

export type Summary = VerdictCounts;

export interface RejectionExample {
  readonly reason: string;
  readonly detail: string;
  readonly file: string;
  readonly line: number;
}

/** Counts the verdicts of a pass over files, and keeps the first few rejections for each reason. */
export class Tally {
  readonly examples: RejectionExample[] = [];
  readonly #counts = new Float64Array(VERDICT_NAMES.length);
  #unidentified = 0;
  #allSkipped = (): string[] => [];

  add({ batch, origin, allSkipped }: FileBatch, unidentified = 0): void {
    this.#allSkipped = allSkipped;
    this.#unidentified += unidentified;
    for (let row = 0; row < batch.count; row++) {
      const verdict = batch.verdict[row];
      if (++this.#counts[verdict] > EXAMPLES_A_REASON || verdict < Verdict.Invalid) continue;
      const { file, line } = origin(row);
      this.examples.push({
        reason: VERDICT_NAMES[verdict],
        detail: batch.details.get(row) ?? '',
        file,
        line,
      });
    }
  }

  /**
   * Fails the job when every record of a file was skipped, or when rows were rejected and none was usable. A row that
   * is only sent on has no verdict yet.
   */
  requireUsableRow(): void {
    const skipped = this.#allSkipped();
    if (skipped.length > 0) throw new SieveError('fatal', 'all_skipped', skipped.join('\n'));
    const counts = this.#counts;
    const [first] = this.examples;
    if (!first || counts[Verdict.Pending] + counts[Verdict.Accepted] + counts[Verdict.Duplicate] > 0) return;
    const advice = first.reason === 'invalid' ? ' "ticksieve init FILE" drafts a mapping.' : '';
    const message = `no row was accepted. The first was rejected as ${first.reason}: ${first.detail}.${advice}`;
    throw new SieveError('fatal', 'all_rejected', message);
  }

  summary(): Summary {
    return countVerdicts(this.#counts, this.#unidentified);
  }

  /** The summary for a person, with the first rejection for each reason. */
  describe(): string {
    const { read, accepted, duplicate, skipped, unidentified, rejected } = this.summary();
    const width = formatCount(read).length + 2;
    const line = (name: string, count: number, note = ''): string =>
      `${name.padEnd(14)}${formatCount(count).padStart(width)}${note && `  ${printable(note)}`}\n`;
    const reasons = Object.entries(rejected);
    return [
      line('read', read),
      line('accepted', accepted),
      unidentified > 0
        ? line('  unidentified', unidentified, 'no event_id or seq, so not checked for duplicates')
        : '',
      line('duplicate', duplicate),
      line('skipped', skipped),
      line('rejected', read - accepted - duplicate - skipped),
      ...reasons.map(([reason, count]) => line(`  ${reason}`, count, this.#first(reason))),
    ].join('');
  }

  #first(reason: string): string {
    const { file, line, detail } = this.examples.find((each) => each.reason === reason) as RejectionExample;
    return `first at ${file}:${line}: ${detail}`;
  }
}
