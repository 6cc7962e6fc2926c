import type { Assignment, Generation, Group, GroupOptions, Joined } from '@ticksieve/runtime';
import { check, closedError, Code } from './errors';
import type { Cluster } from './network/cluster';
import { Coordinator, type Send } from './network/coordinator';
import type { Lane } from './network/lane';
import { unlessAborted } from './network/retry';
import {
  decodeAssignment,
  encodeAssignment,
  encodeSubscription,
  userDataOfSubscription,
} from './protocol/consumer-layout';
import { libraryRequest } from './protocol/library';

const ASSIGNOR = 'ticksieve';
/** A join's time-out is this much longer than the time for which the coordinator may delay its answer. */
const JOIN_MARGIN_MS = 5000;
const MOST_FENCED_UNSTORED = 2;
const LEAVE_FOR_MS = 2000;

export class GroupMember implements Group {
  readonly #cluster: Cluster;
  readonly #options: GroupOptions;
  readonly #lane: Lane;
  readonly #coordinator: Coordinator;
  readonly #closed = new AbortController();
  #memberId = '';
  /** The member id of the last sync that succeeded, which the coordinator has stored. */
  #storedId: string | undefined;
  #fencedUnstored = 0;

  constructor(cluster: Cluster, options: GroupOptions) {
    this.#cluster = cluster;
    this.#options = options;
    this.#lane = cluster.openLane();
    this.#coordinator = new Coordinator(cluster, this.#lane, 'group', options.group);
  }

  join(userData: Uint8Array): Promise<Joined | 'evicted'> {
    const { group, instanceId, topics, sessionTimeoutMs, rebalanceTimeoutMs } = this.#options;
    const terms = {
      sessionTimeout: sessionTimeoutMs,
      rebalanceTimeout: rebalanceTimeoutMs,
      protocolType: 'consumer',
      groupProtocols: [{ name: ASSIGNOR, metadata: encodeSubscription(topics, userData) }],
    };
    const attempt = async (send: Send): Promise<Joined | 'evicted'> => {
      const fields = { ...this.#names(this.#memberId), ...terms };
      const answer = await send(
        await libraryRequest('JoinGroup', fields, rebalanceTimeoutMs + JOIN_MARGIN_MS),
      );
      const { errorCode, memberId, generationId: generation } = answer;
      if (this.#isForgotten(fields.memberId, errorCode)) return this.#evicted(fields.memberId);
      if (errorCode !== Code.MemberIdRequired) check(errorCode, `let this instance join group ${group}`);
      this.#memberId = memberId;
      if (errorCode === Code.MemberIdRequired) return attempt(send);
      const joined = { group, generation, memberId, instanceId };
      if (answer.leaderId !== memberId) return joined;
      const members = answer.members.map((member) => ({
        memberId: member.memberId,
        userData: userDataOfSubscription(member.memberMetadata),
      }));
      return { ...joined, members };
    };
    return this.#call(attempt);
  }

  async sync(
    joined: Generation,
    assignments: ReadonlyMap<string, Assignment>,
  ): Promise<Assignment | 'rebalance' | 'evicted'> {
    const groupAssignment = [...assignments].map(([memberId, assignment]) => ({
      memberId,
      memberAssignment: encodeAssignment(assignment),
    }));
    const fields = { ...this.#names(joined.memberId), generationId: joined.generation, groupAssignment };
    const request = await libraryRequest(
      'SyncGroup',
      fields,
      this.#options.rebalanceTimeoutMs + JOIN_MARGIN_MS,
    );
    return this.#call(async (send) => {
      const { errorCode, memberAssignment } = await send(request);
      const standing = this.#standing(joined, errorCode);
      if (standing !== 'ok') return standing;
      this.#storedId = joined.memberId;
      this.#fencedUnstored = 0;
      return decodeAssignment(memberAssignment);
    });
  }

  async heartbeat(joined: Generation): Promise<'ok' | 'rebalance' | 'evicted'> {
    const fields = { ...this.#names(joined.memberId), groupGenerationId: joined.generation };
    // The time-out is short enough to find a new coordinator before the session expires.
    const timeoutMs = Math.min(
      Math.ceil(this.#options.sessionTimeoutMs / 2),
      this.#cluster.channelSettings.requestTimeoutMs,
    );
    const request = await libraryRequest('Heartbeat', fields, timeoutMs);
    return this.#call(async (send) => this.#standing(joined, (await send(request)).errorCode));
  }

  /** Best effort, since the session would run out anyway. A join may be blocking the usual connection. */
  async leave(): Promise<void> {
    const names = this.#names(this.#memberId);
    if (!names.memberId && !names.groupInstanceId) return;
    const request = await libraryRequest('LeaveGroup', names);
    const lane = this.#cluster.openLane();
    const moment = AbortSignal.timeout(LEAVE_FOR_MS);
    const coordinator = new Coordinator(this.#cluster, lane, 'group', names.groupId);
    const left = coordinator.call(
      async (send) => check((await send(request)).errorCode, 'let this instance leave'),
      moment,
    );
    await unlessAborted(left, moment).catch(() => undefined);
    this.#cluster.closeLane(lane);
    this.#memberId = '';
  }

  async close(): Promise<void> {
    this.#closed.abort(closedError('group membership'));
    this.#cluster.closeLane(this.#lane);
  }

  #call<T>(attempt: (send: Send) => Promise<T>): Promise<T> {
    return unlessAborted(this.#coordinator.call(attempt, this.#closed.signal), this.#closed.signal);
  }

  #names(memberId: string): { groupId: string; memberId: string; groupInstanceId: string | null } {
    return { groupId: this.#options.group, memberId, groupInstanceId: this.#options.instanceId || null };
  }

  #standing(joined: Generation, errorCode: number): 'ok' | 'rebalance' | 'evicted' {
    if (this.#isForgotten(joined.memberId, errorCode)) return this.#evicted(joined.memberId);
    if (errorCode === Code.RebalanceInProgress || errorCode === Code.IllegalGeneration) return 'rebalance';
    check(errorCode, `keep this instance in group ${joined.group}`);
    return 'ok';
  }

  /**
   * A new coordinator knows only the member ids that the old one had stored. It mistakes a newer id for a second
   * process with the same instance id, and fences it. Joining again is safe, because a real second process would
   * fence this one again.
   */
  #isForgotten(memberId: string, errorCode: number): boolean {
    if (errorCode !== Code.FencedInstance) return errorCode === Code.UnknownMember;
    return memberId !== this.#storedId && ++this.#fencedUnstored <= MOST_FENCED_UNSTORED;
  }

  #evicted(memberId: string): 'evicted' {
    if (memberId === this.#memberId) this.#memberId = '';
    return 'evicted';
  }
}
