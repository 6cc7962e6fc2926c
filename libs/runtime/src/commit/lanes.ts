import { CLOSED, errorFields, type Scope } from '../flow/scope';
import { ignore } from '../flow/signal';
import type { Log, Producer } from '../ports/log';
import { Lane, type LaneOptions } from './lane';

export const SHARED_LANE = 'all';

export interface LanesOptions extends LaneOptions {
  readonly log: Log;
  readonly app: string;
  readonly transactionTimeoutMs: number;
  /** Resolves once the coordinator has lately confirmed this member, so that a zombie fences nobody. */
  confirm(): Promise<void>;
}

/** An instance's producers. Opening one fences its id, which ends whatever transaction was left open. */
export class Lanes {
  readonly #options: LanesOptions;
  readonly #scope: Scope;
  readonly #opening = new Map<string, Promise<Lane>>();
  readonly #open = new Map<string, Lane>();
  readonly #fencing = new Set<string>();
  readonly #fenced = new Set<string>();

  constructor(scope: Scope, options: LanesOptions) {
    this.#options = options;
    this.#scope = scope;
    scope.onEnd((reason) => this.#open.forEach((lane) => lane.fail(reason)));
  }

  /** The shared lane, if it is working now. Otherwise it is opened for a later call. */
  sharedIfOpen(): Lane | undefined {
    const lane = this.#open.get(SHARED_LANE);
    if (lane && !lane.failed) return lane;
    this.open(SHARED_LANE).catch(ignore);
    return undefined;
  }

  open(name: string): Promise<Lane> {
    const lane = this.#open.get(name);
    if (lane && !lane.failed) return Promise.resolve(lane);
    const opening = this.#opening.get(name) ?? this.#reopen(name).finally(() => this.#opening.delete(name));
    this.#opening.set(name, opening);
    return opening;
  }

  /** Closes a lane that its one partition has left. */
  retire(lane: Lane): void {
    if (lane.name !== SHARED_LANE) lane.fail(CLOSED);
  }

  /**
   * Ends the open transaction of a producer that is gone, in the background. Readers would otherwise
   * wait for its time-out. Nothing's safety rests on this.
   */
  fence(instanceId: string, name: string): void {
    const id = this.#idOf(instanceId, name);
    const inUse = name === SHARED_LANE || this.#opening.has(name) || this.#open.get(name)?.failed === false;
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
    await Promise.all([...this.#open.values()].map((lane) => lane.closed));
  }

  async #reopen(name: string): Promise<Lane> {
    await this.#open.get(name)?.closed;
    const producer = await this.#connect(this.#idOf(this.#options.instanceId, name));
    const lane = new Lane(name, producer, this.#options);
    this.#open.set(name, lane);
    if (this.#scope.ended) lane.fail(this.#scope.reason);
    return lane;
  }

  async #connect(id: string): Promise<Producer> {
    await this.#scope.race(this.#options.confirm());
    return this.#options.log.openProducer(id, this.#options.transactionTimeoutMs);
  }

  #idOf(instanceId: string, name: string): string {
    return `${this.#options.app}.${instanceId}.${name}`;
  }
}
