import { Results, type Engine, type EngineStats, type Work } from '@ticksieve/engine';
import type { Position } from '../commit/position';
import { Deferred } from '../flow/signal';
import type { OutputEncoder } from '../ports/codec';
import type { Span } from '../ports/probe';
import type { RecordColumns } from '../ports/records';
import { withCredit } from '../state/binding';
import type { Keeper } from '../state/keeper';
import { Intake } from './intake';
import { Outputs } from './outputs';
import type { Stage } from './pump';
import { withState, type Recovered } from './recovery';
import { RouteWatch, tighten } from './route-watch';
import type { Stint } from './stint';
import type { Job } from './task';

/** Sweeps are gathered, since each one that finds something costs a commit. */
const SWEEP_EVERY_MS = 100;
/** One that reports a gap costs a checkpoint as well. */
const SWEEP_AFTER_GAP_MS = 1_000;

export function sieveJob(encoder: OutputEncoder): Job<Sieve> {
  return (stint, run) =>
    withState(stint, async (state) => {
      await run(new Sieve(stint, state, await Intake.open(stint, state.keeper.rules), encoder));
    });
}

/** The stage that judges ticks and writes the four outputs. */
export class Sieve implements Stage {
  readonly #stint: Stint;
  readonly #keeper: Keeper;
  readonly #intake: Intake;
  readonly #results: Results;
  readonly #outputs: Outputs;
  readonly #routes: RouteWatch;
  readonly #lookUps: (() => Promise<void>)[] = [];
  #sweepFromMs = 0;

  constructor(stint: Stint, { keeper, routes }: Recovered, intake: Intake, encoder: OutputEncoder) {
    this.#stint = stint;
    this.#keeper = keeper;
    this.#intake = intake;
    intake.vouch(keeper.binding.proof?.credit ?? 0);
    this.#results = new Results(keeper.featureCount, stint.context.tuning.batchRows);
    this.#outputs = new Outputs(stint, encoder);
    this.#routes = new RouteWatch(stint, routes);
    stint.seat.standing = () => {
      this.#outputs.flush();
      return { binding: keeper.binding, checkpoint: keeper.checkpointId, routes: this.#routes.history };
    };
  }

  stats(): EngineStats {
    return this.#keeper.engine.stats();
  }

  /** Reads between two batches, and answers once everything that the read could see is committed. */
  async lookUp<T>(read: (engine: Engine) => Work<T>): Promise<T> {
    const { scope, seat, signal } = this.#stint;
    const answer = new Deferred<T>();
    this.#lookUps.push(async () => {
      const value = await this.#keeper.run(read(this.#keeper.engine));
      seat.flush().then(() => answer.resolve(value), answer.reject);
    });
    signal.raise();
    return scope.race(answer.promise);
  }

  async process(records: RecordColumns, position: Position, repeatable: boolean): Promise<void> {
    const { context, place } = this.#stint;
    const polledAtMs = context.host.nowMs();
    let span = context.probe.span('poll', place);
    try {
      const settled = await this.#intake.decode(records);
      span.end(records.count);
      span = context.probe.span('process', place);
      await this.#judge(records, position);
      // What cannot be decided the same way twice is never run again: its commit carries a checkpoint.
      const once = !settled || !repeatable || this.#results.usedWallClock;
      if (once) await this.#keeper.stored();
      this.#write(records, position, polledAtMs, span);
      if (once) this.#keeper.checkpoint(position);
      span.end(records.count);
    } catch (error) {
      span.end(0, error);
      throw error;
    }
  }

  async tend(): Promise<void> {
    for (const lookUp of this.#lookUps.splice(0)) await lookUp();
    await this.#keeper.tend(this.#stint.seat.position, true);
  }

  async rest(caughtUp: boolean): Promise<number> {
    const { context, seat } = this.#stint;
    const keeper = this.#keeper;
    const nowMs = context.host.nowMs();
    if (caughtUp && nowMs >= this.#sweepAtMs()) {
      if (context.backlog?.behind()) this.#sweepFromMs = nowMs + SWEEP_EVERY_MS;
      else await this.#sweep(nowMs);
    }
    const checkpointAtMs = keeper.storing ? Math.max(keeper.dueAtMs, nowMs + SWEEP_EVERY_MS) : keeper.dueAtMs;
    return Math.min(
      caughtUp ? this.#sweepAtMs() : Infinity,
      keeper.changed(seat.position) ? checkpointAtMs : Infinity,
    );
  }

  finish(): Promise<void> {
    return this.#keeper.save(this.#stint.seat.position);
  }

  async #judge(records: RecordColumns, position: Position): Promise<void> {
    const { context, place } = this.#stint;
    const intake = this.#intake;
    intake.screen(records, place.partition);
    if (intake.strays.length > 0) await this.#routes.check(intake, position[0].offset);
    this.#routes.pass(records.count);
    const nowUs = Math.floor(context.host.nowMs() * 1000);
    await this.#keeper.run(this.#keeper.engine.process(intake.batch, this.#results, nowUs));
  }

  /** Synchronous, so that no commit can part the outputs from their offset. */
  #write(records: RecordColumns, position: Position, polledAtMs: number, span: Span): void {
    const { context, place, seat } = this.#stint;
    const { batch } = this.#intake;
    const receipt = seat.enter(polledAtMs);
    const keeper = this.#keeper;
    keeper.binding = withCredit(tighten(keeper.binding, batch, place.partition), this.#intake.credit);
    keeper.judged(batch);
    this.#outputs.ticks(
      records,
      this.#intake,
      this.#results,
      context.probe.judged(span, place, records, batch),
    );
    context.claims.settle(records, batch, place.partition, receipt.committed.promise);
    seat.advance(position);
  }

  #sweepAtMs(): number {
    return Math.max(this.#keeper.engine.nextSweepUs / 1000, this.#sweepFromMs);
  }

  async #sweep(nowMs: number): Promise<void> {
    const { context, seat } = this.#stint;
    const { idleEveryMs } = context.settings;
    const { batch } = this.#intake;
    const keeper = this.#keeper;
    const results = this.#results;
    const more = await keeper.run(
      keeper.engine.sweep(batch, results, Math.ceil(nowMs * 1000), idleEveryMs * 1000),
    );
    if (results.usedWallClock) await keeper.stored();
    this.#outputs.sweep(batch, results);
    if (results.usedWallClock) keeper.checkpoint(seat.position);
    const pauseMs = results.usedWallClock ? SWEEP_AFTER_GAP_MS : SWEEP_EVERY_MS;
    this.#sweepFromMs = more ? 0 : nowMs + Math.min(pauseMs, idleEveryMs);
  }
}
