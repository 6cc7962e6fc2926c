import { MAX_SYMBOL_BYTES, validateTicks, Verdict } from '@ticksieve/engine';
import type { Position } from '../task/position';
import { ignore } from '../flow/signal';
import type { OutputEncoder } from '../ports/codec';
import type { TopicPartition } from '../ports/probe';
import type { RecordColumns, RecordWriter } from '../ports/records';
import { freshBinding } from '../state/binding';
import { rulesOf } from '../state/rules';
import { homeOf } from '../routing/route';
import { Intake, rejectAsTooLarge } from '../task/intake';
import { passOn } from '../task/outputs';
import type { Stage } from '../task/poll-loop';
import { writeRejections } from '../task/rejections';
import type { TaskAttempt } from '../task/task-attempt';
import type { Job } from '../task/task';
import { partitionsOf } from '../topology';
import { Envelope, shareBytes, type Share } from './envelope';
import { weave } from './weave';

const START_POLL_MS = 25;

/** `inputs` are all partitions of all input topics, beginning with partition 0 of the first. */
export function repartitionJob(
  inputs: readonly TopicPartition[],
  encoder: OutputEncoder,
): Job<Repartitioner> {
  return async (attempt, run) => {
    const { context, commit } = attempt;
    const { settings, topology } = context;
    await Promise.all(partitionsOf(topology.source).map((place) => awaitOwner(attempt, place)));
    commit.resume(await attempt.resume(inputs));
    commit.countOn(await attempt.readOffsetMetadata());
    const intake = await Intake.open(attempt, rulesOf(settings, topology));
    const repartitioner = new Repartitioner(attempt, inputs, intake, encoder);
    commit.enter();
    await run(repartitioner);
  };
}

/**
 * Waits until a partition's task has switched from the input to the repartition topic. Until then it needs the
 * input's committed offsets, so the repartitioner must not move them. Its first commit on the repartition topic shows
 * the switch.
 */
async function awaitOwner(
  { context: { log, settings }, scope }: TaskAttempt,
  { topic, partition }: TopicPartition,
): Promise<void> {
  while (!(await scope.retry(() => log.committedOffset(settings.app, topic, partition), ignore)))
    await scope.sleep(START_POLL_MS);
}

/**
 * The stage that moves each input record to its symbol's partition of the repartition topic. An app has one, which
 * reads every input partition, so that the order of a symbol's ticks does not depend on who owns what.
 */
class Repartitioner implements Stage {
  readonly #attempt: TaskAttempt;
  readonly #intake: Intake;
  readonly #encoder: OutputEncoder;
  readonly #envelopes: readonly Envelope[];
  #behind = true;

  constructor(
    attempt: TaskAttempt,
    inputs: readonly TopicPartition[],
    intake: Intake,
    encoder: OutputEncoder,
  ) {
    const { settings, topology } = attempt.context;
    const binding = freshBinding(settings, topology);
    this.#attempt = attempt;
    this.#intake = intake;
    this.#encoder = encoder;
    this.#envelopes = inputs.map((place) => new Envelope(place, topology.input.name));
    attempt.commit.describe = () => ({ binding, ...(this.#behind && { behind: true }) });
  }

  async process(records: RecordColumns, position: Position): Promise<void> {
    const { context, commit } = this.#attempt;
    const { source } = context.topology;
    const { partitioner } = context.settings;
    const { batch } = this.#intake;
    await this.#intake.decode(records);
    validateTicks(batch);
    this.#behind ||= records.count === records.capacity;
    const { tally } = commit.enter();
    const writers: (RecordWriter | undefined)[] = [];
    const send = (home: number, row: number, share?: Share): void => {
      const envelope = this.#envelopeOf(records, row);
      const keyLength = envelope.fill(records, row, share);
      passOn((writers[home] ??= commit.writer(source, home)), envelope.view, 0, keyLength, records, row);
    };
    const rowsOfHome: number[][] = [];
    const ticksOfRecord = records.split ? countTicks(records) : undefined;
    for (let row = 0; row < records.count; row++) {
      const added =
        this.#envelopeOf(records, row).bytes +
        (ticksOfRecord ? shareBytes(ticksOfRecord.get(records.valueAt[row]) ?? 1) : 0);
      const bytes = added + records.keyLength[row] + records.valueLength[row] + records.headersLength[row];
      if (bytes >= source.recordBytes) rejectAsTooLarge(batch, row, bytes, source.name);
      const symbolBytes = batch.symbol.length[row];
      // A skipped record goes on too if it has a symbol, because its sequence number counts as seen.
      if (batch.verdict[row] >= Verdict.Invalid || symbolBytes === 0 || symbolBytes > MAX_SYMBOL_BYTES) {
        tally.verdicts[batch.verdict[row]]++;
        continue;
      }
      const home = homeOf(batch, row, partitioner, source.partitions);
      if (records.split) (rowsOfHome[home] ??= []).push(row);
      else send(home, row);
    }
    rowsOfHome.forEach((rows, home) => {
      for (const strand of weave(records, rows)) send(home, strand.row, strand);
    });
    writeRejections(this.#attempt, this.#encoder, records, batch);
    commit.advance(position);
  }

  tend(): Promise<void> {
    return Promise.resolve();
  }

  rest(caughtUp: boolean): Promise<number> {
    if (caughtUp && this.#behind) {
      this.#behind = false;
      this.#attempt.commit.enter();
    }
    return Promise.resolve(Infinity);
  }

  finish(): Promise<void> {
    return Promise.resolve();
  }

  #envelopeOf({ origins }: RecordColumns, row: number): Envelope {
    return this.#envelopes[origins?.index[row] ?? 0];
  }
}

/** Counts the rows of each record. The map's key is the position of the record's value. */
function countTicks({ count, valueAt }: RecordColumns): Map<number, number> {
  const counts = new Map<number, number>();
  for (let row = 0; row < count; row++) counts.set(valueAt[row], (counts.get(valueAt[row]) ?? 0) + 1);
  return counts;
}
