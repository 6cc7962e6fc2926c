import { Results, type Engine, type EngineStats, type FindingsReport, type Work } from '@ticksieve/engine';
import type { Position } from './position';
import type { OutputEncoder } from '../ports/codec';
import type { Span } from '../ports/probe';
import type { RecordColumns } from '../ports/records';
import { Reroute, routeOf } from '../routing/route';
import { withCredit } from '../state/binding';
import type { StateManager } from '../state/state-manager';
import { Intake } from './intake';
import { backfillLatest } from './latest-backfill';
import { LookUps } from './look-ups';
import { Outputs } from './outputs';
import type { Stage } from './poll-loop';
import { withState, type Recovered } from './recovery';
import { Retirer } from './retirer';
import { RouteWatch, tighten } from './route-watch';
import type { TaskAttempt } from './task-attempt';
import type { Job } from './task';

/**
 * Sweeps for quiet symbols and overdue gaps are at least this far apart, since each one that finds something costs a
 * commit.
 */
const SWEEP_EVERY_MS = 100;
/** The pause is longer after a sweep that reported a gap, since that also costs a checkpoint. */
const SWEEP_AFTER_GAP_MS = 1_000;

export function processorJob(encoder: OutputEncoder): Job<TickProcessor> {
  return (attempt, run) =>
    withState(attempt, async (state) => {
      await backfillLatest(attempt, state, encoder);
      await run(
        new TickProcessor(attempt, state, await Intake.open(attempt, state.stateManager.rules), encoder),
      );
    });
}

/** The stage that judges ticks and writes the outputs. */
export class TickProcessor implements Stage {
  readonly #attempt: TaskAttempt;
  readonly #stateManager: StateManager;
  readonly #intake: Intake;
  readonly #results: Results;
  readonly #outputs: Outputs;
  readonly #routes: RouteWatch;
  readonly #retirer: Retirer;
  readonly #lookUps: LookUps;
  #findings: Promise<FindingsReport> | undefined;
  #sweepFromMs = -Infinity;

  constructor(
    attempt: TaskAttempt,
    { stateManager, routes, latest }: Recovered,
    intake: Intake,
    encoder: OutputEncoder,
  ) {
    this.#attempt = attempt;
    this.#stateManager = stateManager;
    this.#intake = intake;
    intake.vouch(stateManager.binding.proof?.credit ?? 0);
    this.#results = new Results(stateManager.featureCount, attempt.context.tuning.batchRows);
    this.#outputs = new Outputs(attempt, encoder);
    this.#routes = new RouteWatch(attempt, routes);
    this.#retirer = new Retirer(attempt, stateManager, this.#results, this.#outputs);
    this.#lookUps = new LookUps(attempt, stateManager);
    attempt.commit.describe = () => {
      this.#outputs.flush();
      return {
        binding: stateManager.binding,
        checkpoint: stateManager.checkpointId,
        routes: this.#routes.history,
        latest,
      };
    };
  }

  stats(): EngineStats {
    return this.#stateManager.engine.stats();
  }

  /** Answers once everything that the read could see is committed. */
  lookUp<T>(read: (engine: Engine) => Work<T>): Promise<T> {
    return this.#lookUps.ask(read, () => this.#attempt.commit.flush());
  }

  /** Only events change these, so a poll hurries no commit that has none. Polls that overlap share one answer. */
  findings(): Promise<FindingsReport> {
    const { commit } = this.#attempt;
    const committed = (): Promise<void> => (commit.holdsEvents ? commit.flush() : Promise.resolve());
    // The shared read may have been waiting since before a pause.
    if (this.#findings) this.#lookUps.wake();
    this.#findings ??= this.#lookUps
      .ask((engine) => engine.findings(), committed)
      .finally(() => (this.#findings = undefined));
    return this.#findings;
  }

  async process(records: RecordColumns, position: Position, repeatable: boolean): Promise<void> {
    const { context, place } = this.#attempt;
    const polledAtMs = context.host.nowMs();
    let span = context.probe.span('poll', place);
    try {
      const settled = await this.#intake.decode(records);
      span.end(records.count);
      span = context.probe.span('process', place);
      await this.#judge(records, position);
      // A batch that might be judged differently on a second reading is committed with a checkpoint, so that recovery
      // never reads it again.
      const once = !settled || !repeatable || this.#results.usedWallClock;
      if (once) await this.#stateManager.stored();
      this.#write(records, position, polledAtMs, span);
      if (once) this.#stateManager.checkpoint(position);
      span.end(records.count);
    } catch (error) {
      span.end(0, error);
      throw error;
    }
  }

  async tend(): Promise<void> {
    await this.#lookUps.serve();
    await this.#stateManager.tend(this.#attempt.commit.position, true);
  }

  async rest(caughtUp: boolean): Promise<number> {
    const { context, commit } = this.#attempt;
    const stateManager = this.#stateManager;
    const nowMs = context.host.nowMs();
    if (caughtUp && nowMs >= this.#sweepAtMs()) {
      if (context.backlog?.behind()) this.#sweepFromMs = nowMs + SWEEP_EVERY_MS;
      else await this.#sweep(nowMs);
    }
    const retireAtMs = caughtUp ? await this.#retirer.step() : Infinity;
    const checkpointAtMs = stateManager.storing
      ? Math.max(stateManager.dueAtMs, nowMs + SWEEP_EVERY_MS)
      : stateManager.dueAtMs;
    return Math.min(
      retireAtMs,
      caughtUp ? this.#sweepAtMs() : Infinity,
      stateManager.changed(commit.position) ? checkpointAtMs : Infinity,
    );
  }

  finish(): Promise<void> {
    return this.#stateManager.save(this.#attempt.commit.position);
  }

  async #judge(records: RecordColumns, position: Position): Promise<void> {
    const { context, place } = this.#attempt;
    const intake = this.#intake;
    if (context.settings.choice?.route === 'undecided') {
      const route = routeOf(intake.batch, place.partition, context.topology.source.partitions);
      if (route !== 'undecided') throw new Reroute(route, 'records');
    }
    intake.screen(records, place.partition);
    if (intake.strays.length > 0) await this.#routes.check(records, intake.strays, position[0].offset);
    this.#routes.pass(records);
    await this.#lookUps.idle;
    const nowUs = Math.floor(context.host.nowMs() * 1000);
    await this.#stateManager.run(this.#stateManager.engine.process(intake.batch, this.#results, nowUs));
  }

  /** Synchronous, so that no commit can part the outputs from their offset. */
  #write(records: RecordColumns, position: Position, polledAtMs: number, span: Span): void {
    const { context, place, commit } = this.#attempt;
    const { batch } = this.#intake;
    const pending = commit.enter(polledAtMs);
    const stateManager = this.#stateManager;
    stateManager.binding = withCredit(
      tighten(stateManager.binding, batch, place.partition),
      this.#intake.credit,
    );
    stateManager.judged(batch);
    this.#outputs.ticks(
      records,
      this.#intake,
      this.#results,
      context.probe.judged(span, place, records, batch),
    );
    context.claims.settle(records, batch, place.partition, pending.committed.promise);
    commit.advance(position);
  }

  #sweepAtMs(): number {
    return Math.max(this.#stateManager.engine.nextSweepUs / 1000, this.#sweepFromMs);
  }

  async #sweep(nowMs: number): Promise<void> {
    const { context, commit } = this.#attempt;
    const { idleEveryMs } = context.settings;
    const { batch } = this.#intake;
    const stateManager = this.#stateManager;
    const results = this.#results;
    const more = await stateManager.run(
      stateManager.engine.sweep(batch, results, Math.ceil(nowMs * 1000), idleEveryMs * 1000),
    );
    if (results.usedWallClock) await stateManager.stored();
    this.#outputs.sweep(batch, results);
    if (results.usedWallClock) stateManager.checkpoint(commit.position);
    const pauseMs = results.usedWallClock ? SWEEP_AFTER_GAP_MS : SWEEP_EVERY_MS;
    this.#sweepFromMs = more ? 0 : nowMs + Math.min(pauseMs, idleEveryMs);
  }
}
