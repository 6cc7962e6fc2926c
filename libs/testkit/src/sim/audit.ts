import { decodeText, type Bar, type SieveEvent } from '@ticksieve/engine';
import { compareFeatures, Oracle } from '@ticksieve/oracle';
import { stateTopicName, type Partitioner, type RuntimeSettings } from '@ticksieve/runtime';
import {
  barKey,
  compareAlerts,
  compareBars,
  compareGaps,
  compareLastAlerts,
  compareLists,
  compareRecords,
  figuresOf,
  Finding,
} from './comparisons';
import { TOPICS } from './editions';
import type { Promised } from './feed';
import { backlogOrder, findOvertaking, nameOf, readInputs, stretchesOf, type Input } from './input-order';
import { BARS_TOPIC, PLAIN_FEATURES } from './language';
import { compareLatest } from './latest-audit';
import type { StoredRecord } from './partition-log';
import { Reference } from './reference';
import { auditRoute } from './route-audit';
import { cleanTick, mapTick, type SimFeatures, type SimRejection, type SimTick } from './sim-codec';
import type { World } from './world';

function expectNone(fault: string | undefined, where: string): void {
  if (fault) throw new Finding(`${where}: ${fault}`);
}

/**
 * Judges a caught-up world by its committed topics alone. Verdicts and features must be the oracle's, and
 * bit for bit those of an undisturbed engine. After a `backlog`, each task must also have taken its records in
 * the documented order. Throws a `Finding`.
 */
export function audit(world: World, promised: readonly Promised[] = [], backlog = false): void {
  const auditor = new Auditor(world, backlog);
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
  readonly #backlog: Input[] | undefined;
  readonly #stateTopic: string;
  readonly #partitioner: Partitioner;
  /** The oracle cannot change its extra fields or its quotes. Features that may read them are then the reference's to judge. */
  readonly #oracleFeatures: number;

  constructor(world: World, backlog: boolean) {
    const [{ app, engine }] = world.editions;
    this.#world = world;
    this.#inputs = readInputs(world);
    this.#backlog = backlog ? backlogOrder(this.#inputs, engine) : undefined;
    const sameInputs = world.editions.every((edition) => edition.engine.extra === engine.extra);
    this.#oracleFeatures = sameInputs ? Infinity : PLAIN_FEATURES;
    this.#stateTopic = stateTopicName(app);
    this.#partitioner = auditRoute(world, this.#inputs);
    this.#rejections = world.read<SimRejection>(TOPICS.rejected);
    this.#reasons = new Map(this.#rejections.map((rejection) => [nameOf(rejection), rejection.reason]));
  }

  run(): void {
    for (const partition of this.#world.broker.partitionsOf(this.#stateTopic).keys())
      this.#partition(partition);
    for (const input of this.#inputs) {
      if (this.verdicts.has(nameOf(input))) continue;
      if (!this.#undecodable(input)) throw new Finding(`${nameOf(input)} was lost`);
      this.verdicts.set(nameOf(input), 'invalid');
    }
    const expected = this.#inputs
      .map((input) => `${nameOf(input)} ${this.verdicts.get(nameOf(input))} ${input.value}`)
      .filter((line) => !/^\S+ (accepted|duplicate|skipped) /.test(line));
    const actual = this.#rejections.map(
      (rejection) => `${nameOf(rejection)} ${rejection.reason} ${rejection.value}`,
    );
    expectNone(compareLists(expected.sort(), actual.sort()), 'rejected');
  }

  #partition(partition: number): void {
    const { broker } = this.#world;
    const stretches = stretchesOf(this.#world, this.#inputs, partition);
    this.#checkOrder(
      stretches.flatMap(({ inputs }) => inputs),
      partition,
    );
    const first = stretches[0].settings;
    const reference = new Reference(first.engine, first.tuning?.engineLimits);
    const oracle = new Oracle(first.engine);
    const emitted = this.#world.read<SimFeatures>(TOPICS.features, partition);
    const clean: string[] = [];
    const features: SimFeatures[] = [];
    const clocksUs = new Map<string, number>();
    for (const { settings, inputs, repartitioned } of stretches) {
      reference.configure(settings.engine);
      oracle.configure(settings.engine);
      for (const input of inputs) {
        if (this.verdicts.has(nameOf(input))) throw new Finding(`${nameOf(input)} was taken twice`);
        const outcome = this.#judge(input, partition, settings, reference, oracle);
        if (repartitioned && outcome.verdict === 'misrouted')
          throw new Finding(`${nameOf(input)} was repartitioned to ${partition}, away from its state`);
        this.verdicts.set(nameOf(input), outcome.verdict);
        if (!outcome.features) continue;
        const standard = `${JSON.stringify(cleanTick(JSON.parse(input.text) as SimTick))} \0`;
        clean.push(
          `${outcome.features.symbol} ${this.#world.lists ? standard : `${input.text} ${input.headers}`}`,
        );
        features.push(outcome.features);
        clocksUs.set(outcome.features.symbol, outcome.features.as_of_us);
      }
    }
    const closedBars = reference.bars.length;
    reference.finish();
    const written = broker.partitionsOf(TOPICS.clean)[partition].committed();
    const describe = (record: StoredRecord): string =>
      [record.key, record.value, record.headers].map((bytes) => bytes && decodeText(bytes)).join(' ');
    expectNone(compareLists(clean, written.map(describe)), `clean ${partition}`);
    expectNone(compareRecords(features, emitted, first.emit), `features ${partition}`);
    const events = this.#world.read<SieveEvent>(TOPICS.events, partition);
    expectNone(compareGaps(reference.events, events, first.engine), `gaps ${partition}`);
    // With `latest` the records are not all there, and with refreshes too nothing says when an alert was judged.
    const judged = first.emit === 'all' ? emitted : first.idleEveryMs === Infinity ? features : undefined;
    const fault = judged
      ? compareAlerts(first.engine, judged, events)
      : compareLastAlerts(first.engine, emitted, events);
    expectNone(fault, `alerts ${partition}`);
    if (!this.#world.hasLanguage) return;
    const since = stretches.findIndex(({ settings }) => settings.barsTopic);
    const lastWithout = stretches.findLastIndex(({ settings }) => !settings.barsTopic);
    const bars = this.#world.read<Bar>(BARS_TOPIC, partition);
    // The end of a file also closes the bar of a held outlier, whose time may be minutes away.
    const lastFigures = new Map(bars.map((bar) => [barKey(bar), figuresOf(bar)]));
    const due = reference.bars.filter((bar, index) => {
      const [clockUs, last] = [clocksUs.get(bar.symbol) as number, lastFigures.get(barKey(bar))];
      // Where the clock has stepped back from a bar, its next revision waits too, unless the wall clock has written it.
      return (
        bar.start_us <= clockUs || (last !== undefined && (index < closedBars || last === figuresOf(bar)))
      );
    });
    expectNone(compareBars(due, bars, lastWithout < since), `bars ${partition}`);
    expectNone(
      compareLatest(this.#world, partition, features, emitted, lastWithout < 0),
      `latest ${partition}`,
    );
  }

  #checkOrder(taken: readonly Input[], partition: number): void {
    expectNone(findOvertaking(taken), `order ${partition}`);
    const turns = new Map(taken.map(({ label }, turn) => [label, turn]));
    for (const rerun of this.#world.reruns) {
      const again = rerun.flatMap((label) => turns.get(label) ?? []);
      const first = taken.slice(again[0], again[0] + again.length);
      expectNone(
        compareLists(
          first.map(nameOf),
          again.map((turn) => nameOf(taken[turn])),
        ),
        `recovery ${partition}`,
      );
    }
    const expected = this.#backlog?.filter((input) => turns.has(input.label));
    if (expected) expectNone(compareLists(expected.map(nameOf), taken.map(nameOf)), `backlog ${partition}`);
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
    // The state keeps the count and the partitioner that it began with.
    const home = this.#world.homeOf(tick.symbol, this.#stateTopic, this.#partitioner);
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
        compareFeatures(
          oracle.features(tick.symbol).slice(0, this.#oracleFeatures),
          (_, index) => values[index],
        ),
        nameOf(input),
      );
    return outcome;
  }

  /** A record whose schema came late may be either. */
  #undecodable(input: Input): boolean {
    const late = input.value.includes('schemaFromMs') && this.#reasons.get(nameOf(input)) === 'invalid';
    return late || !input.text.startsWith('{');
  }
}
