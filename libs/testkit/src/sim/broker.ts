import { SieveError } from '@ticksieve/engine';
import type { Generation, GroupOffset } from '@ticksieve/runtime';
import type { Chance } from './chance';
import { Coordinator } from './coordinator';
import { PartitionLog, type Outcome, type SimRecord } from './partition-log';
import type { Timeline } from './timeline';

export interface SimTopic {
  readonly id: string;
  readonly partitions: PartitionLog[];
  readonly configs: Readonly<Record<string, string>>;
}

/** What the auditor knows of a process. */
export interface Author {
  /** Which configuration it runs. */
  readonly edition: number;
  /** By their headers, the turn in which it last took merged records. */
  readonly taken: ReadonlyMap<string, number>;
}

export interface Commit extends GroupOffset {
  readonly author: Author;
  /** The number of the transaction, which offsets that were committed together share. */
  readonly transaction: number;
}

/** One epoch of a transactional id. */
export interface Session {
  readonly timeoutMs: number;
  readonly author: Author;
  fenced: boolean;
  transaction?: Transaction;
  /** Transactions ended so far. A request names its own, so that a late one cannot join the next. */
  ended: number;
}

interface Transaction extends Outcome {
  readonly partitions: Set<PartitionLog>;
  offsets: readonly GroupOffset[];
  /** Where its offsets lie in the coordinator's log. */
  offsetsOrder: number;
  readonly writes: Write[];
  readonly cancelTimeout: () => void;
  readonly waiters: (() => void)[];
}

export interface Write extends SimRecord {
  readonly topic: string;
  readonly partition: number;
}

const DEFAULT_CONFIGS = {
  'cleanup.policy': 'delete',
  'max.message.bytes': '1048588',
  'delete.retention.ms': '20000',
};
const BATCH_OVERHEAD_BYTES = 80;
const FENCED = new SieveError('fenced', 'producer_fenced', 'The producer has been fenced.');

/** Topics, transactions and one group's offsets. Markers reach each partition in their own time. */
export class Broker {
  readonly topics = new Map<string, SimTopic>();
  readonly coordinator: Coordinator;
  readonly offsets = new Map<string, GroupOffset>();
  /** Every offset that was committed, in order, with all the records of its transaction. */
  readonly commits: Commit[] = [];
  readonly #timeline: Timeline;
  readonly #chance: Chance;
  readonly #sessions = new Map<string, Session>();
  readonly #pending = new Set<Transaction>();
  readonly #offsetOrders = new Map<string, number>();
  #offsetsSent = 0;
  #topicIds = 0;

  constructor(timeline: Timeline, chance: Chance) {
    this.#timeline = timeline;
    this.#chance = chance;
    this.coordinator = new Coordinator(timeline);
  }

  get quiet(): boolean {
    return [...this.#sessions.values()].every(({ transaction }) => !transaction);
  }

  createTopic(name: string, partitions: number, configs: Readonly<Record<string, string>> = {}): void {
    if (this.topics.has(name)) return;
    this.topics.set(name, {
      id: `topic-${++this.#topicIds}`,
      partitions: Array.from({ length: partitions }, () => new PartitionLog()),
      configs: { ...DEFAULT_CONFIGS, ...configs },
    });
  }

  addPartitions(name: string, count: number): void {
    this.partitionsOf(name).push(...Array.from({ length: count }, () => new PartitionLog()));
  }

  partitionsOf(topic: string): PartitionLog[] {
    return this.topics.get(topic)?.partitions ?? [];
  }

  offsetOf(topic: string, partition: number): GroupOffset | undefined {
    return this.offsets.get(`${topic}/${partition}`);
  }

  setOffset(offset: GroupOffset): void {
    this.offsets.set(`${offset.topic}/${offset.partition}`, offset);
  }

  isPending(topic: string, partition: number): boolean {
    const matches = (offset: GroupOffset): boolean =>
      offset.topic === topic && offset.partition === partition;
    return [...this.#pending].some(({ offsets }) => offsets.some(matches));
  }

  openSession(id: string, timeoutMs: number, author: Author, opened: (session: Session) => void): void {
    const earlier = this.#sessions.get(id);
    if (earlier) earlier.fenced = true;
    if (earlier?.transaction) {
      earlier.transaction.waiters.push(() => this.openSession(id, timeoutMs, author, opened));
      this.#finish(earlier, false);
      return;
    }
    const session = { timeoutMs, author, fenced: false, ended: 0 };
    this.#sessions.set(id, session);
    opened(session);
  }

  produce(
    session: Session,
    number: number,
    writes: readonly Write[],
    answer: (error?: SieveError) => void,
  ): void {
    this.#within(session, number, answer, (transaction) => {
      for (const write of writes) {
        const topic = this.topics.get(write.topic);
        const bytes = (write.key?.length ?? 0) + (write.value?.length ?? 0) + write.headers.length;
        if (!topic || bytes + BATCH_OVERHEAD_BYTES > Number(topic.configs['max.message.bytes'])) {
          return answer(new SieveError('fatal', 'record_refused', `${write.topic} refuses ${bytes} bytes.`));
        }
        transaction.partitions.add(topic.partitions[write.partition]);
        topic.partitions[write.partition].append(write, transaction);
        transaction.writes.push(write);
      }
      answer();
    });
  }

  /** Answers false where the coordinator refuses the generation. */
  sendOffsets(
    session: Session,
    number: number,
    { offsets, generation }: { offsets: readonly GroupOffset[]; generation: Generation },
    answer: (accepted: boolean | SieveError) => void,
  ): void {
    this.#within(session, number, answer, (transaction) => {
      if (!this.coordinator.accepts(generation)) return answer(false);
      transaction.offsets = offsets;
      transaction.offsetsOrder = ++this.#offsetsSent;
      this.#pending.add(transaction);
      answer(true);
    });
  }

  end(session: Session, number: number, commit: boolean): SieveError | undefined {
    if (session.fenced || number !== session.ended) return FENCED;
    this.#finish(session, commit);
    return undefined;
  }

  #within(
    session: Session,
    number: number,
    refuse: (error: SieveError) => void,
    act: (open: Transaction) => void,
  ): void {
    if (session.fenced || number !== session.ended) return refuse(FENCED);
    if (session.transaction?.committed !== undefined) {
      session.transaction.waiters.push(() => this.#within(session, number, refuse, act));
      return;
    }
    session.transaction ??= {
      committed: undefined,
      partitions: new Set(),
      offsets: [],
      offsetsOrder: 0,
      writes: [],
      waiters: [],
      cancelTimeout: this.#timeline.after(session.timeoutMs, () => {
        session.fenced = true;
        this.#finish(session, false);
      }),
    };
    act(session.transaction);
  }

  #finish(session: Session, commit: boolean): void {
    const { transaction } = session;
    session.ended++;
    if (!transaction || transaction.committed !== undefined) return;
    transaction.committed = commit;
    transaction.cancelTimeout();
    const offsets = commit ? transaction.offsets : [];
    this.commits.push(
      ...offsets.map((offset) => ({
        ...offset,
        author: session.author,
        transaction: transaction.offsetsOrder,
      })),
    );
    const markers = [...transaction.partitions].map((log) => (): void => log.mark(transaction));
    markers.push(() => {
      for (const offset of offsets) {
        const key = `${offset.topic}/${offset.partition}`;
        // Two producers' markers can pass each other. As in Kafka, the offset that was sent later stands.
        if (transaction.offsetsOrder < (this.#offsetOrders.get(key) ?? 0)) continue;
        this.#offsetOrders.set(key, transaction.offsetsOrder);
        this.setOffset(offset);
      }
      this.#pending.delete(transaction);
    });
    let left = markers.length;
    for (const write of markers) {
      this.#timeline.after(this.#chance.next() * (this.#chance.odds(0.02) ? 80 : 2), () => {
        write();
        if (--left > 0) return;
        session.transaction = undefined;
        for (const waiter of transaction.waiters) waiter();
      });
    }
  }
}
