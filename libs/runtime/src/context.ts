import { batchRowsFor } from '@ticksieve/engine';
import type { Claims } from './queries/claims';
import { Producers } from './transaction/producers';
import { errorFields, type Scope } from './flow/scope';
import { Turns } from './flow/turns';
import { Membership, type Member } from './group/membership';
import type { Profile } from './group/assignment';
import { logCommitted } from './notices/commit-notices';
import type { Log } from './ports/log';
import type { Recent } from './queries/recent';
import { BacklogWatch } from './repartition/backlog-watch';
import { resolveRouting, type RouteFinder } from './routing/resolve';
import { DEFAULT_TUNING, type RuntimePorts, type RuntimeSettings, type Tuning } from './settings';
import { MappingGuard } from './state/mapping-guard';
import { MemoryShares } from './state/memory-shares';
import { Stores } from './state/stores';
import { prepareTopics, type Topology } from './topology';

/** What an instance has prepared before it joins the group. */
export interface Setup {
  readonly settings: RuntimeSettings;
  readonly ports: RuntimePorts;
  readonly topology: Topology;
  readonly mappings: MappingGuard;
  readonly profile: Profile;
  readonly recent: Recent;
  readonly claims: Claims;
}

/** What the partitions of one instance share. */
export class Context {
  readonly settings: RuntimeSettings;
  readonly tuning: Tuning;
  readonly ports: RuntimePorts;
  readonly host: RuntimePorts['host'];
  readonly probe: RuntimePorts['probe'];
  readonly log: Log;
  readonly topology: Topology;
  readonly mappings: MappingGuard;
  readonly instanceId: string;
  readonly membership: Membership;
  readonly producers: Producers;
  readonly stores: Stores;
  readonly turns: Turns;
  readonly claims: Claims;
  /** Only with a repartition topic. */
  readonly backlog: BacklogWatch | undefined;
  readonly memory: MemoryShares;

  constructor(scope: Scope, setup: Setup, member: Member) {
    const { settings, ports, topology, mappings, profile, recent, claims } = setup;
    const { host, probe, log } = ports;
    const { app, commitEveryMs } = settings;
    const { instanceId } = profile;
    const tuning = tuningOf(settings);
    this.settings = settings;
    this.tuning = tuning;
    this.ports = ports;
    this.host = host;
    this.probe = probe;
    this.log = log;
    this.topology = topology;
    this.mappings = mappings;
    this.instanceId = instanceId;
    this.stores = new Stores(ports.disk, host, app);
    this.turns = new Turns(host, tuning.batchRows);
    this.claims = claims;
    this.backlog = settings.repartition ? new BacklogWatch(host, log, app, topology.input.name) : undefined;
    this.memory = new MemoryShares({
      dedupBytes: settings.dedupMemoryBytes,
      windowBytes: settings.windowMemoryBytes,
    });
    const group = log.openGroup({
      group: app,
      instanceId,
      topics: [...new Set([...topology.inputs, topology.source])].map(({ name }) => name),
      sessionTimeoutMs: tuning.sessionTimeoutMs,
      // Longer than a session, so that a dead member has expired before a rebalance goes on without it.
      rebalanceTimeoutMs: 2 * tuning.sessionTimeoutMs,
    });
    this.membership = new Membership(
      scope,
      log,
      group,
      member,
      probe,
      tuning.heartbeatMs,
      settings.startingTogether ?? 1,
    );
    this.producers = new Producers(scope, {
      host,
      probe,
      log,
      app,
      instanceId,
      commitEveryMs,
      commitMinIntervalMs: settings.commitMinIntervalMs ?? 0,
      pendingBytes: tuning.pendingBytes,
      transactionTimeoutMs: Math.max(tuning.transactionTimeoutMs, 2 * commitEveryMs),
      confirm: () => this.membership.confirm(),
      generation: (refused) => this.membership.generation(refused),
      committed: (committed, startedMs) => {
        probe.committed(recent.add(committed, startedMs, host.nowMs()));
        for (const pending of committed) logCommitted(probe, settings.engine.alerts, pending);
      },
    });
  }
}

export function tuningOf(settings: RuntimeSettings): Tuning {
  const given = Object.entries(settings.tuning ?? {}).filter(([, value]) => value !== undefined);
  const batchRows = batchRowsFor(settings.engine.features.length);
  return { ...DEFAULT_TUNING, batchRows, ...Object.fromEntries(given) };
}

/** Rides out passing trouble before the group is joined. */
export function persist<T>(scope: Scope, ports: RuntimePorts, work: () => T | Promise<T>): Promise<T> {
  return scope.retry(work, (error) => ports.probe.log('warn', 'Waiting to start', errorFields(error)));
}

export async function prepare(
  scope: Scope,
  { settings: configured, ports, recent, claims }: Pick<Setup, 'settings' | 'ports' | 'recent' | 'claims'>,
  { instanceId, exclusive }: Pick<Profile, 'instanceId' | 'exclusive'>,
  findRoute: RouteFinder,
): Promise<Setup> {
  const settings = await persist(scope, ports, () => resolveRouting(scope, ports, configured, findRoute));
  const topology = await persist(scope, ports, () => prepareTopics(ports.log, settings));
  const { siblingOf, httpAddress, standbys } = settings;
  const { name: topic, partitions } = topology.source;
  const profile = {
    instanceId,
    siblingOf,
    httpAddress,
    topic,
    partitions,
    standbys,
    exclusive,
    oneRepartitioner: true,
    route: settings.choice?.route,
  };
  return {
    settings,
    ports,
    topology,
    mappings: new MappingGuard(settings, ports, topology),
    profile,
    recent,
    claims,
  };
}
