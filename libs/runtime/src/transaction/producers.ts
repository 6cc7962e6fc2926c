import { CLOSED, errorFields, type Scope } from '../flow/scope';
import { ignore } from '../flow/signal';
import type { Log, Producer } from '../ports/log';
import { TransactionManager, type TransactionOptions } from './transaction-manager';

export const SHARED_PRODUCER = 'all';

interface ProducersOptions extends TransactionOptions {
  readonly log: Log;
  readonly app: string;
  readonly transactionTimeoutMs: number;
  /** Resolves once the coordinator has lately confirmed this member, so that a zombie fences nobody. */
  confirm(): Promise<void>;
}

/** An instance's producers. Opening one fences its id, which ends whatever transaction was left open. */
export class Producers {
  readonly #options: ProducersOptions;
  readonly #scope: Scope;
  readonly #opening = new Map<string, Promise<TransactionManager>>();
  readonly #open = new Map<string, TransactionManager>();
  /** By transactional id. */
  readonly #fencing = new Map<string, Promise<void>>();
  readonly #fencedInstances = new Set<string>();

  constructor(scope: Scope, options: ProducersOptions) {
    this.#options = options;
    this.#scope = scope;
    scope.onEnd((reason) => this.#open.forEach((transactions) => transactions.fail(reason)));
  }

  /** The shared producer, if it is working now. Otherwise it is opened for a later call. */
  sharedIfOpen(): TransactionManager | undefined {
    const transactions = this.#open.get(SHARED_PRODUCER);
    if (transactions && !transactions.failed) return transactions;
    this.open(SHARED_PRODUCER).catch(ignore);
    return undefined;
  }

  open(name: string): Promise<TransactionManager> {
    const transactions = this.#open.get(name);
    if (transactions && !transactions.failed) return Promise.resolve(transactions);
    const opening = this.#opening.get(name) ?? this.#reopen(name).finally(() => this.#opening.delete(name));
    this.#opening.set(name, opening);
    return opening;
  }

  /** Closes a partition's own producer after the partition has stopped using it. */
  retire(transactions: TransactionManager): void {
    if (transactions.name !== SHARED_PRODUCER) transactions.fail(CLOSED);
  }

  /** Ends what a partition's earlier owners left open in its own producer, unless that is in use here. */
  fencePartition(name: string): void {
    if (!this.#opening.has(name) && this.#open.get(name)?.failed !== false) this.#fence(this.#idOf(name));
  }

  /** Ends what another instance left open in its shared producer. Many partitions may ask, but it is done once a generation. */
  fenceInstance(instanceId: string): void {
    if (instanceId === this.#options.instanceId || this.#fencedInstances.has(instanceId)) return;
    this.#fencedInstances.add(instanceId);
    this.#fence(this.#idOf(SHARED_PRODUCER, instanceId));
  }

  beginGeneration(): void {
    this.#fencedInstances.clear();
  }

  /** Call after the scope has ended. */
  async closed(): Promise<void> {
    await Promise.all([...this.#open.values()].map((transactions) => transactions.closed));
  }

  /** Works in the background. Readers would otherwise wait for the transaction's time-out, but safety does not rest on it. */
  #fence(id: string): void {
    if (this.#fencing.has(id)) return;
    const fencing = this.#connect(id)
      .then((producer) => producer.close())
      .catch((error: unknown) =>
        this.#options.probe.log('debug', 'Could not fence a producer', errorFields(error)),
      )
      .finally(() => this.#fencing.delete(id));
    this.#fencing.set(id, fencing);
  }

  async #reopen(name: string): Promise<TransactionManager> {
    const id = this.#idOf(name);
    await this.#open.get(name)?.closed;
    await this.#fencing.get(id);
    const producer = await this.#connect(id);
    const transactions = new TransactionManager(name, producer, this.#options);
    this.#open.set(name, transactions);
    if (this.#scope.ended) transactions.fail(this.#scope.reason);
    return transactions;
  }

  async #connect(id: string): Promise<Producer> {
    await this.#scope.race(this.#options.confirm());
    return this.#options.log.openProducer(id, this.#options.transactionTimeoutMs);
  }

  /** A partition's own producer has the same id on every instance, so a new owner can fence it without knowing who had it. */
  #idOf(name: string, instanceId = this.#options.instanceId): string {
    const { app } = this.#options;
    return name === SHARED_PRODUCER ? `${app}.${instanceId}.${name}` : `${app}.${name}`;
  }
}
