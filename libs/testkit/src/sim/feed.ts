import { CLAIM_HEADER, PARTITIONERS, type ClaimVerdict } from '@ticksieve/runtime';
import type { Outcome } from './partition-log';
import type { Producers } from './plot';
import type { SimTick } from './sim-codec';
import type { Instance, Place, Sending, World } from './world';

const SYMBOLS = ['AAA', 'BB', 'C', 'DDDD', 'EE.L', '000001', 'GÖ'];
/** These are timed well behind the wall clock, so that a tick can be misdated without being `future`. */
const LAGGING = ['BB', 'EE.L'];
const LAG_MS = 600_000;
/** How far ahead a misdated tick is: within the horizon, beyond it, and more than a minute. */
const LEADS_MS = [800, 1_400, 1_400, 2_200, 61_000, 500_000];
/** More misrouted records than this in a short input could rightly stop the run. */
const MAX_STRAYS = 2;
const DAY_US = 86_400_000_000;

/** What a publisher was told, to be held against the outputs. */
export interface Promised extends Place {
  readonly answer: ClaimVerdict;
}

/** A feed with every kind of trouble in it. */
export class Feed {
  readonly promised: Promised[] = [];
  readonly sent: SimTick[] = [];
  readonly #world: World;
  readonly #instances: () => readonly Instance[];
  readonly #seq = new Map<string, number>();
  /** True where a symbol's ticks can meet from several partitions. */
  readonly #merged: boolean;
  readonly #lagging: readonly string[];
  /** An input topic that gets nothing until this time. */
  #silent = { topic: '', untilMs: 0 };
  /** Until this time, the ticks do not tell the partitioners apart. */
  readonly #tellingFromMs: number;
  #strays = 0;
  /** While a burst is being gathered into lists: its ticks, by their topic and partition. */
  #lists: Map<string, { sending: Sending; ticks: SimTick[] }> | undefined;

  constructor(world: World, instances: () => readonly Instance[] = () => []) {
    this.#world = world;
    this.#instances = instances;
    this.#merged = world.inputs.length > 1 || world.editions.some(({ repartition }) => repartition);
    // Where only some symbols lag, most rows are far ahead of the next, and a merge seldom goes by time alone.
    this.#lagging = this.#merged ? world.chance.pick([LAGGING, SYMBOLS, SYMBOLS, []]) : LAGGING;
    this.#tellingFromMs = world.producers ? world.timeline.nowMs + world.chance.int(0, 1_500) : 0;
  }

  /** Spreads about this many records over the time to come, in bursts. */
  schedule(records: number, overMs: number): void {
    const { chance, timeline, lists } = this.#world;
    for (let left = records; left > 0;) {
      const burst = chance.int(1, lists ? 30 : 10);
      left -= burst;
      timeline.after(chance.next() * overMs, () => {
        this.#lists = lists && chance.odds(0.8) ? new Map() : undefined;
        for (let count = 0; count < burst; count++) this.#sendOne();
        for (const { sending, ticks } of this.#lists?.values() ?? []) this.#world.send(ticks, sending);
        this.#lists = undefined;
      });
    }
  }

  #sendOne(): void {
    const world = this.#world;
    const { chance } = world;
    const nowMs = Math.floor(world.timeline.nowMs);
    const earlier = this.sent.at(-chance.int(1, chance.odds(0.8) ? 12 : 80));
    const roll = chance.int(0, 99);
    if (roll < 20 && earlier) return this.#publish(earlier);
    if (roll < 22 && earlier) return this.#publish({ ...earlier, price: 1 });
    if (roll < 28 && earlier) {
      const kind = chance.pick(['CANCEL', 'CORRECT', 'RELEASE'] as const);
      const { symbol, event_id } = earlier;
      const leadMs = this.#lagging.includes(symbol) && chance.odds(0.2) ? chance.pick(LEADS_MS) : 0;
      return this.#publish({
        symbol,
        event_id,
        kind,
        event_time_us: this.#timeOf(symbol, nowMs + leadMs),
        price: 99.5,
        qty: 2,
      });
    }
    const tick = this.#fresh(nowMs);
    if (roll < 30) world.send('not a tick', this.#route(tick));
    else if (roll < 32) this.#publish({ ...tick, skip: true });
    else if (roll < 35) this.#publish({ ...tick, schemaFromMs: nowMs + chance.int(0, 200) });
    else if (roll < 39 && this.#lagging.includes(tick.symbol)) this.#misdate(tick);
    else if (roll < 39)
      this.#publish({ ...tick, event_time_us: (nowMs + 180) * 1000 }, { timestampMs: nowMs + 9_000 });
    else if (roll < 43) this.#inTransaction(tick);
    else if (roll < 44 && this.#strays++ < MAX_STRAYS) this.#publish(tick, { partition: 0 });
    else if (roll < 50) world.timeline.after(chance.int(0, 60), () => this.#publish(tick));
    else if (roll < 52 && this.#merged)
      this.#publish({ ...tick, event_time_us: tick.event_time_us + DAY_US, seq: undefined });
    else this.#publish(tick);
    if (world.hasLanguage && chance.odds(0.25)) this.#publish(this.#quoteBeside(tick));
  }

  /** From one of two sources, and often with one side only. */
  #quoteBeside({ symbol, event_id, event_time_us }: SimTick): SimTick {
    const { chance } = this.#world;
    const bid = { bid: chance.int(95, 99), bid_qty: chance.int(1, 5) };
    const ask = { ask: chance.int(101, 105), ask_qty: chance.int(1, 5) };
    return {
      symbol,
      kind: 'QUOTE',
      source: chance.pick(['X', 'Y']),
      event_id: `q${event_id}`,
      event_time_us: event_time_us - chance.int(0, 20_000),
      ...chance.pick([bid, ask, { ...bid, ...ask }]),
    };
  }

  #timeOf(symbol: string, nowMs: number): number {
    return (this.#lagging.includes(symbol) ? nowMs - LAG_MS : nowMs) * 1000;
  }

  #route({ symbol }: SimTick): { topic: string; partition: number } {
    const world = this.#world;
    const { broker, chance, editions, inputs, timeline } = world;
    let [topic] = inputs;
    if (inputs.length > 1) {
      if (timeline.nowMs >= this.#silent.untilMs)
        this.#silent = {
          topic: chance.pick([...inputs, '', '']),
          untilMs: timeline.nowMs + chance.int(50, 600),
        };
      topic = chance.pick(inputs.filter((name) => name !== this.#silent.topic));
    }
    const [{ repartition, partitioner }] = editions;
    let producer: Producers[number] = repartition ? 'unkeyed' : partitioner;
    if (world.producers && this.#telling) producer = chance.pick(world.producers);
    const partition =
      producer === 'unkeyed'
        ? chance.int(0, broker.partitionsOf(topic).length - 1)
        : world.homeOf(symbol, topic, producer);
    return { topic, partition };
  }

  get #telling(): boolean {
    return this.#world.timeline.nowMs >= this.#tellingFromMs;
  }

  #fresh(nowMs: number): SimTick {
    const world = this.#world;
    const { chance } = world;
    const isAgreed = (symbol: string): boolean =>
      new Set(PARTITIONERS.map((partitioner) => world.homeOf(symbol, world.inputs[0], partitioner))).size ===
      1;
    const symbol = chance.pick(this.#telling ? SYMBOLS : SYMBOLS.filter(isAgreed));
    const seq = (this.#seq.get(symbol) ?? 0) + 1;
    this.#seq.set(symbol, seq);
    return {
      symbol,
      seq,
      event_id: `${chance.int(0, 99)}-${seq}`,
      // Within the grace of its neighbours, so that a late tick is never taken for a sequence reset.
      event_time_us: this.#timeOf(symbol, nowMs) - chance.int(0, 20_000),
      price: 100 + chance.int(-500, 500) / 100,
      qty: chance.int(1, 90) / 10,
      ...(this.#world.hasLanguage && {
        venue: chance.pick(['N', 'N', 'D', undefined]),
        fee: chance.int(0, 9) / 8,
      }),
    };
  }

  /**
   * Sends a run of one to four outliers. Only the first has a sequence number, and only where nothing is merged: one
   * that is overtaken fills its gap or resets the sequence, depending on when the wall clock reported that gap.
   */
  #misdate(tick: SimTick): void {
    const { chance } = this.#world;
    const event_time_us = tick.event_time_us + 1000 * chance.pick(LEADS_MS);
    this.#publish({ ...tick, event_time_us, seq: this.#merged ? undefined : tick.seq });
    for (let more = chance.pick([0, 0, 0, 1, 2, 3]); more > 0; more--)
      this.#publish({ ...tick, event_time_us, event_id: `${tick.event_id}+${more}`, seq: undefined });
  }

  #inTransaction(tick: SimTick): void {
    const { broker, chance, timeline } = this.#world;
    const transaction: Outcome = { committed: undefined };
    const { topic, partition } = this.#world.send(tick, { ...this.#route(tick), transaction });
    timeline.after(chance.int(1, 50), () => {
      transaction.committed = chance.odds(0.4);
      broker.partitionsOf(topic)[partition].mark(transaction);
    });
  }

  #publish(tick: SimTick, sending?: Sending): void {
    const world = this.#world;
    const claim = `claim-${this.sent.push(tick)}`;
    if (this.#lists && !sending) {
      const route = this.#route(tick);
      const key = JSON.stringify(route);
      if (!this.#lists.get(key)?.ticks.push(tick)) this.#lists.set(key, { sending: route, ticks: [tick] });
      return;
    }
    const owner = world.chance.odds(0.1)
      ? this.#instances().find(({ runtime }) => runtime.locate(tick.symbol)?.owner?.local)
      : undefined;
    const answer = owner?.runtime.awaitVerdict(tick.symbol, claim, 1_000);
    const place = world.send(tick, {
      ...this.#route(tick),
      ...sending,
      ...(owner && { headers: { [CLAIM_HEADER]: claim } }),
    });
    void answer?.then((verdict) => verdict && this.promised.push({ ...place, answer: verdict }));
  }
}
