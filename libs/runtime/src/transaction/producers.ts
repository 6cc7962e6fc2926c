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
  readonly #fencing = new Set<string>();
  readonly #fenced = new Set<string>();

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

  /**
   * Ends the open transaction of a producer that is gone, in the background. Readers would otherwise
   * wait for its time-out. Nothing's safety rests on this.
   */
  fence(instanceId: string, name: string): void {
    const id = this.#idOf(instanceId, name);
    const inUse =
      name === SHARED_PRODUCER || this.#opening.has(name) || this.#open.get(name)?.failed === false;
    if (this.#fencing.has(id) || (instanceId === this.#options.instanceId && inUse)) return;
    this.#fencing.add(id);
    void this.#connect(id)
      .then((producer) => producer.close())
      .catch((error: unknown) =>
        this.#options.probe.log('debug', 'Could not fence a producer', errorFields(error)),
      )
      .finally(() => this.#fencing.delete(id));
  }

  /** Many partitions may name one dead producer. It is fenced once for each generation. */
  fenceOnce(instanceId: string, name: string): void {
    const id = this.#idOf(instanceId, name);
    if (this.#fenced.has(id)) return;
    this.#fenced.add(id);
    this.fence(instanceId, name);
  }

  beginGeneration(): void {
    this.#fenced.clear();
  }

  /** Call after the scope has ended. */
  async closed(): Promise<void> {
    await Promise.all([...this.#open.values()].map((transactions) => transactions.closed));
  }

  async #reopen(name: string): Promise<TransactionManager> {
    await this.#open.get(name)?.closed;
    const producer = await this.#connect(this.#idOf(this.#options.instanceId, name));
    const transactions = new TransactionManager(name, producer, this.#options);
    this.#open.set(name, transactions);
    if (this.#scope.ended) transactions.fail(this.#scope.reason);
    return transactions;
  }

  async #connect(id: string): Promise<Producer> {
    await this.#scope.race(this.#options.confirm());
    return this.#options.log.openProducer(id, this.#options.transactionTimeoutMs);
  }

  #idOf(instanceId: string, name: string): string {
    return `${this.#options.app}.${instanceId}.${name}`;
  }
}
