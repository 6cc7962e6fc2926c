import { checkSettings, SieveError } from '@ticksieve/engine';
import { caughtUp } from './caught-up';
import { persist, prepare, tuningOf } from './context';
import type { Counts } from './counts';
import { TaskManager } from './task/task-manager';
import { CLOSED, errorFields, Scope } from './flow/scope';
import type { Membership } from './group/membership';
import { watchStalls } from './notices/stall-watch';
import type { Runtime } from './queries/inspection';
import { LagWatch } from './queries/lag-watch';
import { Overview } from './queries/overview';
import { preflight } from './preflight';
import { Claims } from './queries/claims';
import { Recent } from './queries/recent';
import { bySample } from './routing/resolve';
import { Reroute } from './routing/route';
import type { RuntimePorts, RuntimeSettings } from './settings';
import { recheckTopics, sizeWarnings } from './topology';

/**
 * After a tick has shown which partitioner fits, the choice waits this long for more ticks, since one may fit by
 * chance.
 */
const EVIDENCE_WAIT_MS = 500;
/** An instance that has not rejoined this many session time-outs after a change of route loses its partitions. */
const REROUTE_SESSIONS = 5;

/** Joins the group and processes, until `stop` or a failure that a person has to mend. */
export function startRuntime(settings: RuntimeSettings, ports: RuntimePorts): Runtime {
  return new Instance(settings, ports);
}

class Instance extends Overview implements Runtime {
  readonly done: Promise<Counts>;
  readonly #settings: RuntimeSettings;
  readonly #ports: RuntimePorts;
  readonly #claims: Claims;
  /** The scope of the present route. A change of route ends it and starts another. */
  #scope: Scope;
  /** The partitions that it had under the route before. */
  #formerlyOwned: readonly number[] = [];
  /** The membership under the route before, which keeps the session alive until the next one is ready to join. */
  #formerMembership: Membership | undefined;
  #stopping = false;

  constructor(settings: RuntimeSettings, ports: RuntimePorts) {
    super(settings.instanceId ?? ports.disk.id, new Recent(), ports.host);
    this.#settings = settings;
    this.#ports = ports;
    this.#claims = new Claims(ports.host);
    this.#scope = new Scope(ports.host);
    this.done = this.#run();
  }

  readonly stop = (): void => {
    if (this.#stopping) return;
    this.#stopping = true;
    const scope = this.#scope;
    if (!this.manager) return scope.end();
    const { stopTimeoutMs } = tuningOf(this.#settings);
    scope.onEnd(scope.host.after(stopTimeoutMs, () => scope.end(stopTimedOut(stopTimeoutMs))));
    this.manager.stop().then(() => scope.end(), scope.end);
  };

  async #run(): Promise<Counts> {
    await this.#serve();
    while (this.#rerouting) {
      const reroute = this.#scope.reason as Reroute;
      this.#formerlyOwned = this.manager?.holdings().owned ?? this.#formerlyOwned;
      this.manager = undefined;
      this.#scope = new Scope(this.#ports.host);
      await this.#serve(reroute);
    }
    this.#claims.close();
    await this.#formerMembership?.close(this.#leaves);
    const { reason } = this.#scope;
    if (reason !== CLOSED && !(reason instanceof Reroute)) throw reason;
    return this.recent.tally.counts();
  }

  get #rerouting(): boolean {
    return this.#scope.reason instanceof Reroute && !this.#stopping;
  }

  /** An instance that has an `instanceId` will come back. It stays in the group, so that its partitions do not move. */
  get #leaves(): boolean {
    return this.#settings.instanceId === undefined;
  }

  /** Works under one route until the scope ends. */
  async #serve(reroute?: Reroute): Promise<void> {
    const scope = this.#scope;
    this.kafka.run(scope, () => this.#ports.log.describeTopic(this.#settings.topics.input)).catch(scope.end);
    try {
      const manager = await this.#assemble(reroute);
      this.manager = manager;
      await this.#formerMembership?.close(false);
      this.#formerMembership = undefined;
      this.lags = new LagWatch(manager);
      this.lags.run(scope).catch(scope.end);
      this.#watch(manager).catch(scope.end);
      watchStalls(scope, manager).catch(scope.end);
      if (this.#settings.untilCaughtUp) caughtUp(scope, manager).then(this.stop, scope.end);
      await manager.context.membership.run();
    } catch (error) {
      scope.end(error);
    }
    if (this.manager) await this.#close(this.manager);
  }

  async #assemble(reroute?: Reroute): Promise<TaskManager> {
    const [scope, settings, ports] = [this.#scope, this.#settings, this.#ports];
    checkSettings(settings.engine);
    const role = { instanceId: this.instanceId, exclusive: false };
    if (reroute?.source === 'records' && reroute.route !== 'repartition') await scope.sleep(EVIDENCE_WAIT_MS);
    const shared = { settings, ports, recent: this.recent, claims: this.#claims };
    const setup = await prepare(scope, shared, role, bySample(reroute?.route));
    for (const warning of sizeWarnings(setup.topology)) ports.probe.log('warn', warning, {});
    await scope.race(preflight(setup));
    await persist(scope, ports, () => setup.mappings.check(scope));
    const encoder = await persist(scope, ports, () => ports.encoder());
    const manager = new TaskManager(scope, setup, encoder, this.#formerlyOwned);
    await manager.context.stores.discover();
    return manager;
  }

  async #watch(manager: TaskManager): Promise<never> {
    const { log, probe, settings, stores, topology, tuning } = manager.context;
    const scope = this.#scope;
    for (;;) {
      await scope.sleep(tuning.topicCheckMs);
      const inputs = await scope.retry(
        () => recheckTopics(log, settings, topology),
        (error) => probe.log('warn', 'The topics cannot be checked', errorFields(error)),
      );
      manager.noteInputs(inputs);
      await stores.tidy();
    }
  }

  async #close(manager: TaskManager): Promise<void> {
    const { producers, membership, stores, tuning } = manager.context;
    const rerouting = this.#rerouting;
    if (rerouting) {
      this.#formerMembership = membership;
      membership.keepSession(REROUTE_SESSIONS * tuning.sessionTimeoutMs);
    } else this.#claims.close();
    await producers.closed();
    if (!rerouting) await membership.close(this.#leaves);
    await manager.closed();
    await stores.close();
  }
}

function stopTimedOut(timeoutMs: number): SieveError {
  return new SieveError(
    'fatal',
    'stop_timed_out',
    `The last commit did not finish within ${timeoutMs} ms. Nothing is lost: the next start takes it up. Check the brokers.`,
  );
}
