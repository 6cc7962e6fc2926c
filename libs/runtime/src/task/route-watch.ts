import { Verdict, type TickBatch } from '@ticksieve/engine';
import { Signal } from '../flow/signal';
import type { Partitioner } from '../partitioners';
import { RecordColumns } from '../ports/records';
import { misrouted } from '../refusals';
import type { Binding } from '../state/binding';
import type { RouteHistory } from './offset-metadata';
import { rulesOf } from '../state/rules';
import { recheckTopics } from '../topology';
import { recordNumbers, recordsBegun } from '../lists/record-numbers';
import { homeOf } from '../routing/route';
import { Intake } from './intake';
import type { TaskAttempt } from './task-attempt';

const WINDOW = 100;
/** In a short topic, fewer misrouted records than this never stop the instance. */
const FEWEST_IN_TOPIC = 3;
/**
 * A short partition with this many misrouted records can stop the instance, even if the rest of the topic is routed
 * correctly.
 */
const FEWEST_IN_PARTITION = 10;
const SURVEY_WAIT_MS = 2_000;

interface Sample {
  seen: number;
  strays: number;
}

/**
 * Tells a few misrouted records, which are only rejected, from a producer that uses another partitioner, which stops
 * the instance.
 */
export class RouteWatch {
  readonly #attempt: TaskAttempt;
  #seen: number;
  /** The numbers of the misrouted records among the last `WINDOW`. */
  #strays: number[];

  constructor(attempt: TaskAttempt, { seen, strays }: RouteHistory = { seen: 0, strays: [] }) {
    this.#attempt = attempt;
    this.#seen = seen;
    this.#strays = strays.map((back) => seen - back);
  }

  get history(): RouteHistory {
    const strays = this.#strays.map((number) => this.#seen - number).filter((back) => back <= WINDOW);
    return { seen: Math.min(this.#seen, WINDOW), strays };
  }

  pass(records: RecordColumns): void {
    this.#seen += recordsBegun(records);
  }

  /** Call this before `pass` for a batch that has misrouted rows. It throws if there are too many to be accidents. */
  async check(records: RecordColumns, rows: readonly number[], position: number): Promise<void> {
    const { context, place } = this.#attempt;
    // Producers see a new partition count before the next routine check does.
    await this.#attempt.scope.race(recheckTopics(context.log, context.settings, context.topology));
    const numbers = recordNumbers(records, rows).map((number) => this.#seen + number);
    const { strays, most } = addStrays(this.#strays, numbers);
    const seen = this.#seen + recordsBegun(records);
    if (most || (seen < WINDOW && (await this.#survey({ seen, strays: strays.length }, position))))
      throw misrouted(place, context.settings);
    this.#strays = strays;
  }

  /**
   * Samples the records that follow, and the newest of the other partitions, when this partition has had too few
   * records to judge by.
   */
  async #survey(past: Sample, position: number): Promise<boolean> {
    const { context, place } = this.#attempt;
    const samples = await Promise.all(
      Array.from({ length: context.topology.source.partitions }, (_, partition) =>
        partition === place.partition ? this.#sample(partition, past, position) : this.#sample(partition),
      ),
    );
    return mostOfFew(samples[place.partition], samples);
  }

  async #sample(partition: number, past: Sample = { seen: 0, strays: 0 }, from?: number): Promise<Sample> {
    const { context, scope, place } = this.#attempt;
    const { start, stableEnd } = await scope.race(context.log.bounds(place.topic, partition));
    const sample = { ...past };
    const offset = from ?? Math.max(start, stableEnd - WINDOW);
    if (offset >= stableEnd) return sample;
    const intake = await Intake.open(this.#attempt, rulesOf(context.settings, context.topology));
    const records = new RecordColumns(Math.min(WINDOW, context.tuning.batchRows));
    const reader = context.log.read(place.topic, partition, offset);
    const fetched = new Signal(context.host);
    const untilMs = context.host.nowMs() + SURVEY_WAIT_MS;
    try {
      while (sample.seen < WINDOW && reader.position < stableEnd && context.host.nowMs() < untilMs) {
        if (reader.poll(records)) {
          for await (const ticks of intake.ticksOf(records)) {
            await intake.decode(ticks);
            intake.screen(ticks, partition);
            sample.strays += recordNumbers(ticks, intake.strays).filter(
              (number) => number >= 0 && sample.seen + number < WINDOW,
            ).length;
            sample.seen = Math.min(sample.seen + recordsBegun(ticks), WINDOW);
            if (sample.seen === WINDOW) break;
          }
        } else if (reader.position < stableEnd) {
          void reader.ready().then(fetched.raise);
          await scope.race(fetched.wait(SURVEY_WAIT_MS));
        }
      }
      return sample;
    } finally {
      reader.close();
    }
  }
}

/**
 * Adds the numbers of newly misrouted records to the earlier ones, and reports whether they now make up most of a
 * window.
 */
function addStrays(before: number[], numbers: readonly number[]): { strays: number[]; most: boolean } {
  let strays = before;
  for (const number of numbers) {
    if (number === strays.at(-1)) continue;
    strays = [...strays.filter((earlier) => earlier > number - WINDOW), number];
    if (2 * strays.length > WINDOW) return { strays, most: true };
  }
  return { strays, most: false };
}

/** The rule for a partition that has had less than a window of records. `samples` are those of its whole topic. */
function mostOfFew(own: Sample, samples: readonly Sample[]): boolean {
  if (2 * own.strays > own.seen && own.strays >= FEWEST_IN_PARTITION) return true;
  const total = (key: keyof Sample): number => samples.reduce((sum, sample) => sum + sample[key], 0);
  // The wrong partitioner misplaces half of the symbols at least, on average.
  const widespread = total('strays') >= FEWEST_IN_TOPIC && 3 * total('strays') > total('seen');
  return widespread && samples.some(({ seen, strays }) => 2 * strays > seen);
}

/** The partitions of a topic on which a watch would stop, given the records that each has had and has waiting. */
export function stopsOn(histories: readonly { seen: number; strays: readonly number[] }[]): number[] {
  const samples = histories.map(({ seen, strays }) => ({
    seen: Math.min(seen, WINDOW),
    strays: strays.filter((number) => number >= seen - WINDOW).length,
  }));
  return histories.flatMap(({ seen, strays }, partition) => {
    const few = seen < WINDOW && strays.length > 0 && mostOfFew(samples[partition], samples);
    return few || addStrays([], strays).most ? [partition] : [];
  });
}

/**
 * Updates a binding with what the batch's accepted ticks show, such as which partitioners still fit. After the first
 * few batches there is nothing left to learn, and it returns at once.
 */
export function tighten(binding: Binding, batch: TickBatch, partition: number): Binding {
  if (binding.accepted && binding.fits.length === 1) return binding;
  if (!batch.verdict.subarray(0, batch.count).includes(Verdict.Accepted)) return binding;
  if (binding.viaId || binding.partitions === 1)
    return binding.accepted ? binding : { ...binding, accepted: true };
  const fitsAll = (partitioner: Partitioner): boolean => {
    for (let row = 0; row < batch.count; row++) {
      if (batch.verdict[row] !== Verdict.Accepted) continue;
      if (homeOf(batch, row, partitioner, binding.partitions) !== partition) return false;
    }
    return true;
  };
  return { ...binding, accepted: true, fits: binding.fits.filter(fitsAll) };
}
