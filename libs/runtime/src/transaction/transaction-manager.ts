import { errorFields, Scope } from '../flow/scope';
import { Signal } from '../flow/signal';
import type { Host } from '../ports/host';
import type { Generation, Producer } from '../ports/log';
import type { Probe } from '../ports/probe';
import type { PendingCommit } from './pending-commit';
import type { TaskCommit } from '../task/task-commit';

export interface TransactionOptions {
  readonly host: Host;
  readonly probe: Probe;
  readonly instanceId: string;
  readonly commitEveryMs: number;
  readonly commitMinIntervalMs: number;
  readonly pendingBytes: number;
  generation(refused?: Generation): Promise<Generation>;
  committed(committed: readonly PendingCommit[], startedMs: number): void;
}

/** One transactional producer and the partitions that commit through it, together or not at all. */
export class TransactionManager {
  readonly name: string;
  readonly producer: Producer;
  /** Resolves after a failure, once the producer can send nothing more. */
  readonly closed: Promise<void>;
  readonly #options: TransactionOptions;
  readonly #scope: Scope;
  readonly #signal: Signal;
  readonly #commits = new Set<TaskCommit>();
  #cancelTimer: (() => void) | undefined;
  /** Set until the least interval since the last commit began has passed. */
  #cancelInterval: (() => void) | undefined;
  #hurried = false;
  #closing: Promise<void> | undefined;

  constructor(name: string, producer: Producer, options: TransactionOptions) {
    this.name = name;
    this.producer = producer;
    this.#options = options;
    this.#scope = new Scope(options.host);
    this.#signal = new Signal(options.host);
    this.closed = this.#run();
  }

  get failed(): boolean {
    return this.#scope.ended;
  }

  /** True when processing should wait for the brokers. */
  get full(): boolean {
    return this.producer.pendingBytes > this.#mostPendingBytes;
  }

  /** Each partition's part of a transaction. Infinity unless a quota is throttling writes. */
  get shareBytes(): number {
    return this.producer.transactionBytes / this.#commits.size;
  }

  get #mostPendingBytes(): number {
    return Math.min(this.#options.pendingBytes, this.producer.transactionBytes);
  }

  add(commit: TaskCommit): void {
    if (this.failed) commit.abandon(this.#scope.reason);
    else this.#commits.add(commit);
  }

  remove(commit: TaskCommit): void {
    this.#commits.delete(commit);
    this.review();
  }

  /** Something has been written. */
  touch(): void {
    if (this.#cancelTimer) return;
    this.#cancelTimer = this.#options.host.after(this.#options.commitEveryMs, () => this.hurry());
    this.review();
  }

  hurry(): void {
    this.#hurried = true;
    this.review();
  }

  review(): void {
    if (this.#cancelTimer) this.#signal.raise();
  }

  /** Holds a partition back until the brokers have caught up. */
  async drain(commit: TaskCommit): Promise<void> {
    await commit.scope.race(this.producer.drain(this.#mostPendingBytes / 2));
    if (!this.full) return;
    // The remaining bytes are sent only with a commit. They may be other partitions' output, so this task joins the
    // transaction in order to wait for it.
    commit.enter();
    await commit.flush();
  }

  /** Ends every partition's attempt at once, so that none of them writes or commits anything more. */
  fail(reason: unknown): void {
    if (this.failed) return;
    this.#scope.end(reason);
    this.#cancelTimer?.();
    this.#cancelInterval?.();
    this.#closing = this.producer.close();
    for (const commit of [...this.#commits]) commit.abandon(reason);
    this.#signal.raise();
  }

  async #run(): Promise<void> {
    try {
      while (!this.failed) {
        if (this.#isDue()) await this.#commit();
        else await this.#signal.wait();
      }
    } catch (error) {
      this.fail(error);
    }
    await this.#closing;
  }

  #isDue(): boolean {
    if (!this.#cancelTimer) return false;
    if (this.#hurried) return true;
    if (this.#cancelInterval) return false;
    for (const commit of this.#commits) if (commit.busy) return false;
    return true;
  }

  async #commit(): Promise<void> {
    const { host, probe, instanceId } = this.#options;
    const startedMs = host.nowMs();
    const commits = [...this.#commits].filter((commit) => commit.dirty);
    const offsets = commits.flatMap((commit) => commit.cut(instanceId));
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    this.#hurried = false;
    this.#startInterval();
    const span = probe.span('commit');
    try {
      await this.producer.commit(offsets, this.#generation);
    } catch (error) {
      span.end(0, error);
      if (!this.failed)
        probe.log('warn', 'A commit failed', { producer: this.name, ...errorFields(error) }, span);
      throw error;
    }
    const committed = commits.map((commit) => commit.confirm());
    span.end(committed.reduce((sum, { tally }) => sum + tally.read, 0));
    this.#options.committed(committed, startedMs);
  }

  #startInterval(): void {
    const { host, commitMinIntervalMs } = this.#options;
    if (commitMinIntervalMs === 0) return;
    this.#cancelInterval?.();
    this.#cancelInterval = host.after(commitMinIntervalMs, () => {
      this.#cancelInterval = undefined;
      this.review();
    });
  }

  /**
   * The scope is checked again after the wait, because losing a partition fails the producer just before the new
   * generation is announced.
   */
  readonly #generation = async (refused?: Generation): Promise<Generation> => {
    const generation = await this.#scope.race(this.#options.generation(refused));
    this.#scope.check();
    return generation;
  };
}
