import { checkSettings, SieveError } from '@ticksieve/engine';
import { caughtUp } from './caught-up';
import { persist, prepare, tuningOf } from './context';
import type { Counts } from './counts';
import { Crew } from './crew';
import { CLOSED, errorFields, Scope } from './flow/scope';
import type { Runtime } from './inspection';
import { Overview } from './overview';
import { preflight } from './preflight';
import { Recent } from './recent';
import type { RuntimePorts, RuntimeSettings } from './settings';
import { recheckTopics, sizeWarnings } from './topology';

/** Joins the group and processes, until `stop` or a failure that a person has to mend. */
export function startRuntime(settings: RuntimeSettings, ports: RuntimePorts): Runtime {
  return new Instance(settings, ports);
}

class Instance extends Overview implements Runtime {
  readonly done: Promise<Counts>;
  readonly #settings: RuntimeSettings;
  readonly #ports: RuntimePorts;
  readonly #scope: Scope;
  #stopping = false;

  constructor(settings: RuntimeSettings, ports: RuntimePorts) {
    super(settings.instanceId ?? ports.disk.id, new Recent());
    this.#settings = settings;
    this.#ports = ports;
    this.#scope = new Scope(ports.host);
    this.done = this.#run();
  }

  readonly stop = (): void => {
    if (this.#stopping) return;
    this.#stopping = true;
    const scope = this.#scope;
    if (!this.crew) return scope.end();
    const { stopTimeoutMs } = tuningOf(this.#settings);
    scope.onEnd(scope.host.after(stopTimeoutMs, () => scope.end(stopTimedOut(stopTimeoutMs))));
    this.crew.stop().then(() => scope.end(), scope.end);
  };

  async #run(): Promise<Counts> {
    const scope = this.#scope;
    try {
      const crew = await this.#assemble();
      this.crew = crew;
      this.#watch(crew).catch(scope.end);
      if (this.#settings.untilCaughtUp) caughtUp(scope, crew).then(this.stop, scope.end);
      await crew.context.membership.run();
    } catch (error) {
      scope.end(error);
    }
    if (this.crew) await this.#close(this.crew);
    if (scope.reason !== CLOSED) throw scope.reason;
    return this.recent.tally.counts();
  }

  async #assemble(): Promise<Crew> {
    const [scope, settings, ports] = [this.#scope, this.#settings, this.#ports];
    checkSettings(settings.engine);
    const role = { instanceId: this.instanceId, exclusive: false };
    const setup = await prepare(scope, { settings, ports, recent: this.recent }, role);
    for (const warning of sizeWarnings(setup.topology)) ports.probe.log('warn', warning, {});
    await scope.race(preflight(setup));
    await persist(scope, ports, () => setup.mappings.check(scope));
    const crew = new Crew(scope, setup, await persist(scope, ports, () => ports.encoder()));
    await crew.context.stores.discover();
    return crew;
  }

  async #watch(crew: Crew): Promise<never> {
    const { log, probe, settings, stores, topology, tuning } = crew.context;
    for (;;) {
      await this.#scope.sleep(tuning.topicCheckMs);
      const inputs = await this.#scope.retry(
        () => recheckTopics(log, settings, topology),
        (error) => probe.log('warn', 'The topics cannot be checked', errorFields(error)),
      );
      crew.noteInputs(inputs);
      await stores.tidy();
    }
  }

  async #close(crew: Crew): Promise<void> {
    const { claims, lanes, membership, stores } = crew.context;
    claims.close();
    await lanes.closed();
    // An instance with a name of its own is expected back, and its partitions wait for it.
    await membership.close(this.#settings.instanceId === undefined);
    await crew.closed();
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
