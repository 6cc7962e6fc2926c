import { SieveError } from '@ticksieve/engine';
import type { Assignment, Generation, GroupOptions, Joined } from '@ticksieve/runtime';
import { unreachable } from './process';
import type { Timeline } from './timeline';

type Answer<T> = (value: T | SieveError) => void;
type Synced = Assignment | 'rebalance' | 'evicted';

interface Member {
  readonly options: GroupOptions;
  memberId: string;
  userData: Uint8Array;
  assignment: Assignment;
  joining?: Answer<Joined | 'evicted'>;
  syncing?: Answer<Synced>;
  cancelExpiry?: () => void;
}

const NOTHING: Assignment = { partitions: [], userData: new Uint8Array(0) };
const REPLACED = new SieveError('fatal', 'instance_fenced', 'Another process has this instance id.');

/** Kafka's classic group protocol, for one group whose members are all static. */
export class Coordinator {
  generation = 0;
  readonly #timeline: Timeline;
  /** By instance id. */
  readonly #members = new Map<string, Member>();
  #state: 'stable' | 'joining' | 'syncing' = 'stable';
  #leader: Member | undefined;
  #cancelDeadline: (() => void) | undefined;
  #ids = 0;

  constructor(timeline: Timeline) {
    this.#timeline = timeline;
  }

  get size(): number {
    return this.#members.size;
  }

  join(
    options: GroupOptions,
    memberId: string,
    userData: Uint8Array,
    answer: Answer<Joined | 'evicted'>,
  ): void {
    const known = this.#members.get(options.instanceId);
    if (memberId && known?.memberId !== memberId) return answer(known ? REPLACED : 'evicted');
    const member = known ?? { options, memberId, userData, assignment: NOTHING };
    this.#members.set(options.instanceId, member);
    member.userData = userData;
    if (!memberId) {
      member.memberId = `member-${++this.#ids}`;
      member.joining?.(REPLACED);
      member.syncing?.(REPLACED);
      member.joining = member.syncing = undefined;
    }
    this.#keepAlive(member);
    // A restart takes over its predecessor's assignment, in the same generation.
    if (known && !memberId && this.#state === 'stable') return answer(this.#generationOf(member));
    // A late join displaces one that is waiting, which the client then gives up on.
    const displaced = member.joining;
    if (displaced) this.#timeline.after(options.rebalanceTimeoutMs, () => displaced(unreachable()));
    member.joining = answer;
    this.#rebalance();
  }

  sync(joined: Generation, assignments: ReadonlyMap<string, Assignment>, answer: Answer<Synced>): void {
    const member = this.#validate(joined);
    if (typeof member === 'string' || member instanceof SieveError) return answer(member);
    if (this.#state === 'joining') return answer('rebalance');
    if (this.#state === 'stable') return answer(member.assignment);
    member.syncing = answer;
    if (member !== this.#leader) return;
    this.#state = 'stable';
    for (const each of this.#members.values()) {
      each.assignment = assignments.get(each.memberId) ?? NOTHING;
      this.#endSync(each, each.assignment);
    }
  }

  heartbeat(joined: Generation): 'ok' | 'rebalance' | 'evicted' | SieveError {
    const member = this.#validate(joined);
    if (typeof member === 'string' || member instanceof SieveError) return member;
    this.#keepAlive(member);
    return this.#state === 'joining' ? 'rebalance' : 'ok';
  }

  /** Whether transactional offsets are taken. As in Kafka, those that name no member always are. */
  accepts(joined: Generation): boolean {
    if (joined.generation < 0) return true;
    const member = this.#validate(joined);
    return typeof member !== 'string' && !(member instanceof SieveError);
  }

  leave(instanceId: string, memberId: string): void {
    const member = this.#members.get(instanceId);
    if (member?.memberId === memberId) this.#remove(member);
  }

  #validate({ instanceId, memberId, generation }: Generation): Member | 'rebalance' | 'evicted' | SieveError {
    const member = this.#members.get(instanceId);
    if (!member) return 'evicted';
    if (member.memberId !== memberId) return REPLACED;
    return generation === this.generation ? member : 'rebalance';
  }

  #keepAlive(member: Member): void {
    member.cancelExpiry?.();
    member.cancelExpiry = this.#timeline.after(member.options.sessionTimeoutMs, () => {
      if (member.joining ?? member.syncing) this.#keepAlive(member);
      else this.#remove(member);
    });
  }

  #remove(member: Member): void {
    member.cancelExpiry?.();
    member.joining?.('evicted');
    member.syncing?.('evicted');
    this.#members.delete(member.options.instanceId);
    this.#rebalance();
  }

  #rebalance(): void {
    const members = [...this.#members.values()];
    if (this.#state !== 'joining') {
      this.#state = 'joining';
      for (const member of members) this.#endSync(member, 'rebalance');
      const timeoutMs = Math.max(0, ...members.map(({ options }) => options.rebalanceTimeoutMs));
      this.#cancelDeadline = this.#timeline.after(timeoutMs, () => this.completeJoin());
    }
    if (members.every(({ joining }) => joining)) this.completeJoin();
  }

  /** Ends the join phase, as its deadline does. A static member that has not joined stays in, with its old report. */
  completeJoin(): void {
    const members = [...this.#members.values()];
    const joined = members.filter(({ joining }) => joining);
    if (this.#state !== 'joining' || (joined.length === 0 && members.length > 0)) return;
    this.#cancelDeadline?.();
    this.generation++;
    this.#state = members.length > 0 ? 'syncing' : 'stable';
    if (!this.#leader || !joined.includes(this.#leader)) this.#leader = joined[0];
    const all = members.map(({ memberId, userData }) => ({ memberId, userData }));
    for (const member of joined) {
      member.joining?.({ ...this.#generationOf(member), members: member === this.#leader ? all : undefined });
      member.joining = undefined;
      this.#keepAlive(member);
    }
  }

  #endSync(member: Member, answer: Synced): void {
    if (!member.syncing) return;
    member.syncing(answer);
    member.syncing = undefined;
    this.#keepAlive(member);
  }

  #generationOf({ options, memberId }: Member): Generation {
    return { group: options.group, instanceId: options.instanceId, memberId, generation: this.generation };
  }
}
