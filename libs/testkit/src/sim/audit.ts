import { decodeText, type SieveEvent } from '@ticksieve/engine';
import { compareFeatures, Oracle } from '@ticksieve/oracle';
import { repartitionTopicName, type RuntimeSettings } from '@ticksieve/runtime';
import { compareAlerts, compareGaps, compareLastAlerts, compareLists, compareRecords } from './comparisons';
import { TOPICS } from './editions';
import type { Promised } from './feed';
import type { StoredRecord } from './partition-log';
import { Reference } from './reference';
import { mapTick, type SimFeatures, type SimRejection } from './sim-codec';
import type { World } from './world';

interface Input extends StoredRecord {
  readonly partition: number;
  readonly text: string;
}

export class Finding extends Error {}

function expectNone(fault: string | undefined, where: string): void {
  if (fault) throw new Finding(`${where}: ${fault}`);
}

function nameOf({ partition, offset }: { partition: number; offset: number }): string {
  return `${partition}@${offset}`;
}

function headersOf({ headers }: StoredRecord): string {
  return decodeText(headers);
}

/**
 * Judges a caught-up world by its committed topics alone. Verdicts and features must be the oracle's, and
 * bit for bit those of an undisturbed engine. Throws a `Finding`.
 */
export function audit(world: World, promised: readonly Promised[] = []): void {
  const auditor = new Auditor(world);
  auditor.run();
  for (const { answer, ...place } of promised) {
    const verdict = auditor.verdicts.get(nameOf(place));
    if (verdict !== answer.verdict)
      throw new Finding(`${nameOf(place)} was announced as ${answer.verdict}, but is ${verdict}`);
  }
}

class Auditor {
  /** By input record. */
  readonly verdicts = new Map<string, string>();
  readonly #world: World;
  readonly #inputs: Input[];
  readonly #rejections: SimRejection[];
  readonly #reasons: Map<string, string>;

  constructor(world: World) {
    this.#world = world;
    this.#inputs = world.broker
      .partitionsOf(TOPICS.input)
      .flatMap((log, partition) =>
        log
          .committed()
          .map((record) => ({ ...record, partition, text: record.value ? decodeText(record.value) : '' })),
      );
    this.#rejections = world.read<SimRejection>(TOPICS.rejected);
    this.#reasons = new Map(this.#rejections.map((rejection) => [nameOf(rejection), rejection.reason]));
  }

  run(): void {
    const { app, repartition } = this.#world.editions[0];
    const source = repartition ? repartitionTopicName(app) : TOPICS.input;
    const byHeaders = new Map(this.#inputs.map((input) => [headersOf(input), input]));
    this.#world.broker.partitionsOf(source).forEach((log, partition) => {
      const records = log.committed().map((record) => {
        const input = byHeaders.get(headersOf(record));
        if (!input) throw new Finding(`${source} has a record that was never committed upstream`);
        return { offset: record.offset, input };
      });
      this.#partition(source, partition, records);
    });
    for (const input of this.#inputs) {
      if (this.verdicts.has(nameOf(input))) continue;
      if (!this.#undecodable(input)) throw new Finding(`${nameOf(input)} was lost on its way to ${source}`);
      this.verdicts.set(nameOf(input), 'invalid');
    }
    const expected = this.#inputs
      .map((input) => `${nameOf(input)} ${this.verdicts.get(nameOf(input))} ${input.text}`)
      .filter((line) => !/^\S+ (accepted|duplicate|skipped) /.test(line));
    const actual = this.#rejections.map(
      (rejection) => `${nameOf(rejection)} ${rejection.reason} ${rejection.value}`,
    );
    expectNone(compareLists(expected.sort(), actual.sort()), 'rejected');
  }

  #partition(source: string, partition: number, records: readonly { offset: number; input: Input }[]): void {
    const { broker, editions } = this.#world;
    const commits = broker.commits.filter(
      (commit) => commit.topic === source && commit.partition === partition,
    );
    const first = editions[commits[0].edition];
    const reference = new Reference(first.engine, first.tuning?.engineLimits);
    const oracle = new Oracle(first.engine);
    const emitted = this.#world.read<SimFeatures>(TOPICS.features, partition);
    const clean: string[] = [];
    const features: SimFeatures[] = [];
    let next = 0;
    for (const { edition, offset } of commits) {
      reference.configure(editions[edition].engine);
      oracle.configure(editions[edition].engine);
      for (; next < records.length && records[next].offset < offset; next++) {
        const { input } = records[next];
        if (this.verdicts.has(nameOf(input))) throw new Finding(`${nameOf(input)} is in ${source} twice`);
        const outcome = this.#judge(input, partition, editions[edition], reference, oracle);
        this.verdicts.set(nameOf(input), outcome.verdict);
        if (!outcome.features) continue;
        clean.push(`${outcome.features.symbol} ${input.text} ${headersOf(input)}`);
        features.push(outcome.features);
      }
    }
    reference.finish();
    const written = broker.partitionsOf(TOPICS.clean)[partition].committed();
    const describe = (record: StoredRecord): string =>
      [record.key, record.value, record.headers].map((bytes) => bytes && decodeText(bytes)).join(' ');
    expectNone(compareLists(clean, written.map(describe)), `clean ${partition}`);
    expectNone(compareRecords(features, emitted, first.emit), `features ${partition}`);
    const events = this.#world.read<SieveEvent>(TOPICS.events, partition);
    expectNone(compareGaps(reference.events, events), `gaps ${partition}`);
    // With `latest` the records are not all there, and with refreshes too nothing says when an alert was judged.
    const judged = first.emit === 'all' ? emitted : first.idleEveryMs === Infinity ? features : undefined;
    const fault = judged
      ? compareAlerts(first.engine, judged, events)
      : compareLastAlerts(first.engine, emitted, events);
    expectNone(fault, `alerts ${partition}`);
  }

  #judge(
    input: Input,
    partition: number,
    settings: RuntimeSettings,
    reference: Reference,
    oracle: Oracle,
  ): ReturnType<Reference['push']> {
    const tick = mapTick(input.text, settings.mapping, input.timestampMs);
    if (!tick || this.#undecodable(input)) return { verdict: 'invalid' };
    const home = this.#world.homeOf(tick.symbol, settings.repartition ? 'murmur2' : settings.partitioner);
    if (home !== partition) return { verdict: tick.skip ? 'skipped' : 'misrouted' };
    // Where the record's stamp lies far ahead, the wall clock decides. Either answer is right, but it must stand.
    // A lagging symbol's ticks are minutes behind their stamps, and are never `future`.
    const stampLeadUs = input.timestampMs * 1000 - tick.event_time_us;
    const byClock = stampLeadUs > 5e6 && stampLeadUs < 10e6;
    if (byClock && this.#reasons.get(nameOf(input)) === 'future') return { verdict: 'future' };
    const outcome = reference.push(tick);
    const { verdict } = tick.skip ? oracle.skip(tick) : oracle.push(tick, Infinity, () => null);
    if (verdict !== outcome.verdict)
      throw new Finding(`${nameOf(input)} is ${outcome.verdict}, but the oracle says ${verdict}`);
    const values = outcome.features?.values;
    if (values)
      expectNone(
        compareFeatures(oracle.features(tick.symbol), (_, index) => values[index]),
        nameOf(input),
      );
    return outcome;
  }

  /** A record whose schema came late may be either. */
  #undecodable(input: Input): boolean {
    const late = input.text.includes('schemaFromMs') && this.#reasons.get(nameOf(input)) === 'invalid';
    return late || !input.text.startsWith('{');
  }
}
