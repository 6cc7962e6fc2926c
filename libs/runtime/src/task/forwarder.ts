import { MAX_SYMBOL_BYTES, validateTicks, Verdict } from '@ticksieve/engine';
import { Signal } from '../flow/signal';
import type { OutputEncoder } from '../ports/codec';
import type { RecordColumns } from '../ports/records';
import { freshBinding, rebind } from '../state/binding';
import { rulesOf } from '../state/rules';
import { Envelope, ENVELOPE_BYTES } from './envelope';
import { homeOf, Intake, rejectAsTooLarge } from './intake';
import { passOn } from './outputs';
import type { Runner } from './pace';
import type { Stage } from './pump';
import { writeRejections } from './rejections';
import type { Stint } from './stint';
import type { Job } from './task';

/** The other partitions wait this long for one that has fallen silent without being caught up. */
const PATIENCE_MS = 5_000;

export function forwardJob(encoder: OutputEncoder): Job<Forwarder> {
  return async (stint, run) => {
    const { context, scope, seat, place } = stint;
    const { log, settings, topology } = context;
    const runner = new PacedRunner(stint);
    const bookmark = await stint.readBookmark();
    if (bookmark) rebind(bookmark.binding, settings, topology);
    const binding = freshBinding(settings, topology);
    seat.standing = () => ({ binding });
    seat.offset = bookmark?.offset ?? (await scope.race(log.bounds(place.topic, place.partition))).start;
    seat.committedOffset = bookmark?.offset;
    if (!bookmark) seat.enter();
    await run(new Forwarder(stint, runner, await Intake.open(stint, rulesOf(settings, topology)), encoder));
  };
}

class PacedRunner implements Runner {
  headUs = -Infinity;
  readonly #stint: Stint;
  readonly #signal: Signal;
  #cancelPatience: (() => void) | undefined;

  constructor(stint: Stint) {
    this.#stint = stint;
    this.#signal = new Signal(stint.context.host);
    stint.scope.onEnd(stint.context.pace.enter(this));
    stint.scope.onEnd(() => {
      this.#cancelPatience?.();
      this.wake();
    });
    this.expectMore();
  }

  wake(): void {
    this.#signal.raise();
  }

  /** Waits until the others have moved on. */
  async yieldAt(headUs: number): Promise<void> {
    this.headUs = headUs;
    this.#stint.context.pace.wakeFirst();
    await this.#signal.wait();
    this.#stint.scope.check();
  }

  /** Has records in hand. */
  proceed(): void {
    this.#cancelPatience?.();
    this.#cancelPatience = undefined;
  }

  /** Holds the others back until its next records come, or until their patience ends. */
  expectMore(): void {
    if (this.#stint.scope.ended) return;
    this.#cancelPatience ??= this.#stint.context.host.after(PATIENCE_MS, () => this.standAside());
  }

  standAside(): void {
    this.proceed();
    this.headUs = Infinity;
    this.#stint.context.pace.wakeFirst();
  }
}

/** The stage that moves each input record to its symbol's partition of the repartition topic. It has no state. */
export class Forwarder implements Stage {
  readonly #stint: Stint;
  readonly #runner: PacedRunner;
  readonly #intake: Intake;
  readonly #encoder: OutputEncoder;
  readonly #envelope = new Envelope();

  constructor(stint: Stint, runner: PacedRunner, intake: Intake, encoder: OutputEncoder) {
    this.#stint = stint;
    this.#runner = runner;
    this.#intake = intake;
    this.#encoder = encoder;
  }

  async process(records: RecordColumns, position: number): Promise<void> {
    const stint = this.#stint;
    const runner = this.#runner;
    await this.#intake.decode(records);
    this.#screen(records);
    runner.proceed();
    for (let from = 0; from < records.count && !stint.stopping;) {
      const limitUs = stint.context.pace.limitUs(runner);
      let to = from;
      while (to < records.count && this.#timeUs(to) <= limitUs) this.#forward(records, to++);
      if (to > from) {
        writeRejections(stint, this.#encoder, records, this.#intake, from, to);
        stint.seat.advance(to < records.count ? records.offset[to] : position);
        runner.headUs = this.#timeUs(to - 1);
      }
      if (to < records.count) await runner.yieldAt(this.#timeUs(to));
      from = to;
    }
    stint.context.pace.wakeFirst();
    runner.expectMore();
  }

  tend(): Promise<void> {
    return Promise.resolve();
  }

  rest(caughtUp: boolean): Promise<number> {
    if (caughtUp) this.#runner.standAside();
    return Promise.resolve(Infinity);
  }

  finish(): Promise<void> {
    this.#runner.standAside();
    return Promise.resolve();
  }

  #screen(records: RecordColumns): void {
    const { batch } = this.#intake;
    const { source } = this.#stint.context.topology;
    validateTicks(batch);
    for (let row = 0; row < batch.count; row++) {
      const bytes =
        ENVELOPE_BYTES + records.keyLength[row] + records.valueLength[row] + records.headersLength[row];
      if (bytes >= source.recordBytes) rejectAsTooLarge(batch, row, bytes, source.name);
    }
  }

  /** A tick from the future must not hold its partition back, so its arrival caps its time. */
  #timeUs(row: number): number {
    const { batch } = this.#intake;
    return batch.verdict[row] === Verdict.Pending
      ? Math.min(batch.timeUs[row], batch.arrivalUs[row])
      : -Infinity;
  }

  /** A skipped record goes on too if it has a symbol, because its sequence number counts as seen. */
  #forward(records: RecordColumns, row: number): void {
    const { context, seat, place } = this.#stint;
    const { source } = context.topology;
    const { batch } = this.#intake;
    const verdict = batch.verdict[row];
    const symbolBytes = batch.symbol.length[row];
    if (verdict >= Verdict.Invalid || symbolBytes === 0 || symbolBytes > MAX_SYMBOL_BYTES) {
      seat.enter().tally.verdicts[verdict]++;
      return;
    }
    const out = seat.writer(source, homeOf(batch, row, 'murmur2', source.partitions));
    const keyLength = this.#envelope.fill(records, row, place.partition);
    passOn(out, this.#envelope.view, 0, keyLength, records, row);
  }
}
