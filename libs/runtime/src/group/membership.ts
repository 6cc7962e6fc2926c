import { errorFields, hasRemedy, Scope } from '../flow/scope';
import { Deferred, ignore, Signal, within } from '../flow/signal';
import type { Assignment, Generation, Group, Joined, Log } from '../ports/log';
import type { Probe } from '../ports/probe';
import { assign } from './assignor';
import { decodeReport, decodeGroupAssignment, encodeMessage } from './assignment';
import type { MemberAssignment, Profile, Report, GroupAssignment } from './assignment';
import { partitionSizes } from './partition-sizes';

/** A member that is alone sends heartbeats this many times less often, since that can delay only a newcomer. */
const LONE_SLOWDOWN = 4;
const CONFIRMED_FOR_MS = 1_000;
/** How long a leader that has just started waits for those that start with it, and how often it looks. */
const GATHER_FOR_MS = 2_000;
const GATHER_POLL_MS = 25;
const LEAVE_TIMEOUT_MS = 2_000;

/** The instance, as the group sees it. */
export interface Member {
  readonly profile: Profile;
  holdings(): Pick<Report, 'owned' | 'warm' | 'stored'>;
  /** The topic partitions that these partition numbers stand for. */
  places(owned: readonly number[]): Assignment['partitions'];
  /**
   * Must immediately end all work on the partitions that the assignment does not list. Undefined means that all are
   * lost.
   */
  assigned(assignment: MemberAssignment | undefined): void;
}

/**
 * Keeps an instance in the consumer group, however busy its partitions are. It gives out a generation for commits
 * only after work has ended on every partition that another member may have owned since it was restored here.
 */
export class Membership {
  assignments: GroupAssignment = [];
  /** The instances that were in the assignment before this one, and are gone. */
  departed: readonly MemberAssignment[] = [];
  readonly #scope: Scope;
  readonly #log: Log;
  readonly #group: Group;
  readonly #member: Member;
  readonly #probe: Probe;
  readonly #heartbeatMs: number;
  readonly #signal: Signal;
  readonly #startingTogether: number;
  readonly #gatherUntilMs: number;
  #joined: Generation | undefined;
  #assigned: Generation | undefined;
  #mustJoin = true;
  #joining = false;
  #confirmedAtMs = -Infinity;
  #news = new Deferred();
  /** Lasts from `keepSession` to `close`. */
  #absence: Scope | undefined;

  constructor(
    scope: Scope,
    log: Log,
    group: Group,
    member: Member,
    probe: Probe,
    heartbeatMs: number,
    startingTogether: number,
  ) {
    this.#scope = scope;
    this.#log = log;
    this.#group = group;
    this.#member = member;
    this.#probe = probe;
    this.#heartbeatMs = heartbeatMs;
    this.#startingTogether = startingTogether;
    this.#gatherUntilMs = scope.host.nowMs() + GATHER_FOR_MS;
    this.#signal = new Signal(scope.host);
    scope.onEnd(this.#signal.raise);
  }

  get inGroup(): boolean {
    return this.#assigned !== undefined;
  }

  /** When the coordinator last vouched for this member. */
  get confirmedAtMs(): number {
    return this.#confirmedAtMs;
  }

  /** Ends only by throwing: the scope's reason, or a failure that a person has to mend. */
  async run(): Promise<never> {
    for (let failures = 0; ;) {
      this.#scope.check();
      try {
        if (this.#mustJoin || !this.#assigned) await this.#rebalance();
        else await this.#heartbeat(this.#assigned);
        failures = 0;
      } catch (error) {
        this.#scope.check();
        if (!hasRemedy(error, 'retry', 'fenced', 'rebuild')) throw error;
        this.#probe.log('warn', 'The group coordinator cannot be reached', errorFields(error));
        await this.#scope.backOff(failures++);
      }
    }
  }

  /** Asks for a rebalance, because this member has news for the leader. */
  rejoin(): void {
    this.#mustJoin = true;
    this.#signal.raise();
  }

  async generation(refused?: Generation): Promise<Generation> {
    const isRefused = ({ generation, memberId }: Generation): boolean =>
      generation === refused?.generation && memberId === refused.memberId;
    if (this.#assigned && isRefused(this.#assigned) && !this.#joining) this.rejoin();
    while (!this.#assigned || isRefused(this.#assigned)) await this.#scope.race(this.#news.promise);
    return this.#assigned;
  }

  /** Resolves once the coordinator has vouched for this member at some time since `withinMs` ago. */
  async confirm(withinMs = CONFIRMED_FOR_MS): Promise<void> {
    const sinceMs = this.#scope.host.nowMs() - withinMs;
    while (!this.#assigned || this.#confirmedAtMs < sinceMs) {
      this.#signal.raise();
      await this.#scope.race(this.#news.promise);
    }
  }

  /**
   * Goes on with heartbeats after the scope has ended, until `close` or for `forMs` at most. That keeps the partitions
   * for an instance that is preparing to join again.
   */
  keepSession(forMs: number): void {
    const { host } = this.#scope;
    const joined = this.#joined;
    if (!joined) return;
    const absence = (this.#absence = new Scope(host));
    absence.onEnd(host.after(forMs, absence.end));
    const beat = async (): Promise<void> => {
      while ((await absence.retry(() => this.#group.heartbeat(joined), ignore)) !== 'evicted')
        await absence.sleep(this.#heartbeatMs);
    };
    // The next join meets any failure again, and reports it.
    void beat().catch(ignore).then(absence.end);
  }

  /**
   * Call this after the scope has ended. Leaving the group only speeds up the hand-over, since the session would
   * expire anyway.
   */
  async close(leave: boolean): Promise<void> {
    this.#absence?.end();
    if (leave) await within(this.#scope.host, LEAVE_TIMEOUT_MS, this.#group.leave());
    await this.#group.close();
  }

  async #heartbeat(generation: Generation): Promise<void> {
    const alone = this.assignments.length === 1;
    await this.#signal.wait(this.#heartbeatMs * (alone ? LONE_SLOWDOWN : 1));
    if (this.#mustJoin || this.#scope.ended) return;
    const sentAtMs = this.#scope.host.nowMs();
    const answer = await this.#scope.race(this.#group.heartbeat(generation));
    if (answer === 'ok') this.#announce(sentAtMs);
    else if (answer === 'rebalance') this.#mustJoin = true;
    else this.#lose();
  }

  async #rebalance(): Promise<void> {
    const span = this.#probe.span('rebalance');
    this.#mustJoin = false;
    this.#joining = true;
    try {
      if (!(await this.#joinAndSync())) this.#mustJoin = true;
      span.end(0);
    } catch (error) {
      this.#mustJoin = true;
      span.end(0, error);
      throw error;
    } finally {
      this.#joining = false;
    }
  }

  async #joinAndSync(): Promise<boolean> {
    const { host } = this.#scope;
    const { profile } = this.#member;
    const generation = this.#assigned?.generation ?? -1;
    const report = encodeMessage({ profile, generation, ...this.#member.holdings(), nonce: host.random() });
    const joined = await this.#scope.race(this.#group.join(report));
    if (joined === 'evicted' || !this.#follows(joined)) this.#lose();
    if (joined === 'evicted') return false;
    const { group, memberId, instanceId } = joined;
    this.#joined = { group, generation: joined.generation, memberId, instanceId };
    if (this.#awaitsOthers(joined)) {
      await this.#scope.sleep(GATHER_POLL_MS);
      return false;
    }

    const led = await this.#lead(joined);
    const sentAtMs = host.nowMs();
    const answer = await this.#scope.race(this.#group.sync(this.#joined, led));
    if (answer === 'evicted') this.#lose();
    if (typeof answer === 'string' || answer.userData.length === 0) return false;
    const assignments = decodeGroupAssignment(answer.userData);
    const assignment = assignments.find((entry) => entry.profile.instanceId === profile.instanceId);
    // A restart under the same instance id is given its predecessor's assignment, which may not suit it.
    if (JSON.stringify(assignment?.profile) !== JSON.stringify(profile)) return false;
    this.departed = this.assignments.filter(
      (old) => !assignments.some((entry) => entry.profile.instanceId === old.profile.instanceId),
    );
    this.assignments = assignments;
    this.#member.assigned(assignment);
    this.#assigned = this.#joined;
    this.#announce(sentAtMs);
    return true;
  }

  /**
   * Whether the leader should wait for workers that are starting with it. Otherwise the first to join would restore
   * every partition, only to hand most of them over.
   */
  #awaitsOthers({ members = [] }: Joined): boolean {
    const incomplete = members.length > 0 && members.length < this.#startingTogether;
    return incomplete && this.assignments.length === 0 && this.#scope.host.nowMs() < this.#gatherUntilMs;
  }

  /** False where a generation has passed without this member, in which anyone may have had its partitions. */
  #follows(joined: Generation): boolean {
    return joined.memberId === this.#joined?.memberId && joined.generation <= this.#joined.generation + 1;
  }

  async #lead({ members = [] }: Joined): Promise<Map<string, Assignment>> {
    if (members.length === 0) return new Map();
    const reports = members.map(({ userData }) => decodeReport(userData));
    const { profile: app } = reports.find(({ profile }) => !profile.exclusive) ?? this.#member;
    // Only a group that starts from nothing asks for sizes, so that no hand-over waits for them.
    const isNew =
      reports.length > 1 && reports.every(({ owned, stored }) => owned.length + stored.length === 0);
    const sizes = isNew ? await partitionSizes(this.#scope, this.#log, app) : [];
    const assignments = assign(reports, app.partitions, app.standbys, sizes);
    const userData = encodeMessage(assignments);
    return new Map(
      members.map(({ memberId }, index) => {
        const owned = assignments.find(({ profile }) => profile === reports[index].profile)?.owned ?? [];
        return [memberId, { partitions: this.#member.places(owned), userData }];
      }),
    );
  }

  #lose(): void {
    if (!this.#assigned) return;
    this.#probe.log(
      'warn',
      'The group went on without this instance, which drops its partitions and rejoins',
    );
    this.#assigned = undefined;
    this.#member.assigned(undefined);
  }

  #announce(confirmedAtMs: number): void {
    this.#confirmedAtMs = confirmedAtMs;
    this.#news.resolve();
    this.#news = new Deferred();
  }
}
